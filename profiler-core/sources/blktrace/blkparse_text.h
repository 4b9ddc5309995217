// blkparse's default text, turned back into the records that it was printed from.
#pragma once

#include <string>
#include <string_view>

#include "profiler-core/io/byte_source.h"

namespace iopro::blktrace {

// Whether a file that begins so has a line that blkparse prints for an event.
bool is_blkparse_text(std::string_view start);

// Writes a record for each event to `file`, and passes over other lines, such as the summary.
// Returns a note on the events that cannot be read, or nothing.
std::string convert_blkparse_text(ByteSource& source, int file);

}  // namespace iopro::blktrace
