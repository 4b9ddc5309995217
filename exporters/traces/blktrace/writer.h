// A merged blktrace file, for blkparse, btt, iowatcher and fio's --read_iolog.
#pragma once

#include <memory>

#include "exporters/output/text_writer.h"
#include "profiler-core/model/sink.h"

namespace iopro::blktrace {

std::unique_ptr<Sink> make_writer(TextWriter& out);

}  // namespace iopro::blktrace
