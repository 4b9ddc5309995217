// The linker turns a trace's events into rows, in one pass. docs/linking.md gives its rules.
//
// Each folder uses only those before it in this list:
//
//   base      the shared context, keys, typed events, and containers
//   objects   devices, paths and files
//   charges   who is charged for which bytes
//   latency   which I/O a thread waits for, and how a call's time is divided
//   tasks     threads, their calls, and on whose behalf they act
//   cache     dirty data, hits, misses and readahead
//   block     bios, requests and driver commands
//   fs        the commit tracker, and a policy for each file system
//   handlers  the events that involve several of the above: frames, waits and submissions
#pragma once

#include <memory>

#include "profiler-core/model/sink.h"
#include "profiler-core/sources/log/event.h"

namespace iopro {

std::unique_ptr<EventConsumer> make_linker(Sink& sink);

}  // namespace iopro
