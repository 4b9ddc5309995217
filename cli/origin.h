// Tells an output about the trace that it is made from.
#pragma once

#include "cli/trace_options.h"
#include "exporters/output/destination.h"

namespace iopro::cli {

// `trace` must outlive the result, and be open for several passes if `whole` is to be used.
inline Origin origin_of(TraceOptions& trace) {
  return {trace.open().name(), !trace.filter.empty(),
          [&trace](Sink& sink) { trace.read_whole(sink); }};
}

}  // namespace iopro::cli
