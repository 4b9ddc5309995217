// The linker turns a trace's events into rows, in one pass. docs/linking.md gives its rules, and
// explains its folders and its words.
#pragma once

#include <memory>

#include "profiler-core/model/sink.h"
#include "profiler-core/sources/log/event.h"

namespace iopro {

std::unique_ptr<EventConsumer> make_linker(Sink& sink);

}  // namespace iopro
