// Turns events into rows, in one pass, with memory that follows what is in flight or dirty.
#pragma once

#include <memory>

#include "profiler-core/model/sink.h"
#include "profiler-core/sources/log/event.h"

namespace iopro {

std::unique_ptr<EventConsumer> make_linker(Sink& sink);

}  // namespace iopro
