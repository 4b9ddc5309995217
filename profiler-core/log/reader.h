// Reads an IOPro log: its chunks become events in order of time, and what is missing becomes gaps.
#pragma once

#include "profiler-core/io/byte_source.h"
#include "profiler-core/log/event.h"

namespace iopro {

// Only peeks.
bool is_log(ByteSource& source);

// Decodes on a second thread. `consumer` is called on this one.
void read_log(ByteSource& source, EventConsumer& consumer);

}  // namespace iopro
