// For commands that watch the running kernel unless they are given a trace.
#pragma once

#include <string>

#include "cli/trace_options.h"

namespace iopro::cli {

// Throws Error for a filter that needs more than one pass.
void check_live_filter(const Filter& filter);

// Checks an --interval.
Nanos parse_interval(const std::string& text);

// Options point into it, as into TraceOptions.
struct LiveOrTrace {
  TraceOptions trace;
  std::string recorder;

  // Adds TRACE, --recorder and the filters.
  void add_to(CLI::App& command, const std::string& about_trace);

  bool is_live() const { return trace.path.empty(); }
  // Throws Error for what cannot be done live, or opens the trace.
  void check();
  // Hands the sink the matching shares of the rows. Live, --to says for how long.
  void read(Sink& sink, const Tap& tap = {});
};

}  // namespace iopro::cli
