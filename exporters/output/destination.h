// Where an export goes, and the options that formats share.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro {

// The trace that an output is made from.
struct Origin {
  std::string name;
  bool filtered = false;
  Pass whole;  // reads it again, with no filter. It may be called from Sink::finish()
};

struct Destination {
  std::filesystem::path path;
  std::vector<std::filesystem::path> inputs;  // which the output must never replace
  // What a viewer should show first: a call, or else a time since the start of the trace.
  CallId focus{};
  Nanos from = kNone;
  Nanos to = kNone;
  std::int64_t trace_id = kNone;  // in a database of many traces
  StackMeasure stack_measure{};   // what a flame graph shows
  Origin origin;
};

}  // namespace iopro
