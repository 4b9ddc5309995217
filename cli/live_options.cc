#include "cli/live_options.h"

#include "cli/commands.h"
#include "exporters/format/units.h"
#include "profiler-core/error.h"
#include "profiler-core/filter/live_filter.h"
#include "profiler-core/sources/control/live.h"
#include "profiler-core/sources/recorders.h"

namespace iopro::cli {

void check_live_filter(const Filter& filter) {
  if (filter.around != CallId::none) throw Error("--around needs a saved trace");
  if (filter.needs_lookup() || !filter.types.empty()) {
    throw Error("--tree, --type and marks need a saved trace");
  }
}

Nanos parse_interval(const std::string& text) {
  constexpr Nanos kShortest = 1'000'000;
  const Nanos interval = parse_time(text);
  if (interval < kShortest) throw Error("--interval must be at least 1ms");
  return interval;
}

void LiveOrTrace::add_to(CLI::App& command, const std::string& about_trace) {
  command.add_option("TRACE", trace.path, about_trace)->type_name("");
  add_recorder_option(command, recorder);
  trace.add_filters_to(command);
}

void LiveOrTrace::check() {
  if (!is_live()) {
    trace.open();
    return;
  }
  check_live_filter(trace.filter);
  if (trace.filter.from != kNone) throw Error("--from needs a saved trace");
}

void LiveOrTrace::read(Sink& sink, const Tap& tap) {
  if (!is_live()) return trace.read(sink, Shares::matching, tap);
  const Filter& filter = trace.filter;
  LiveOptions options{.devices = filter.devices};
  if (filter.to != kNone) options.duration.emplace(filter.to);
  const Pass pass = [&](Sink& first) { read_live(recorder_named(recorder), options, first); };
  LiveFilter filtered(filter, sink);
  Sink& next = filter.names_owner() ? filtered : sink;
  tap ? tap(pass, next) : pass(next);
}

}  // namespace iopro::cli
