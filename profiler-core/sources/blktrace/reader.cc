#include "profiler-core/sources/blktrace/reader.h"

#include "profiler-core/sources/blktrace/merge.h"
#include "profiler-core/sources/blktrace/pairing.h"

namespace iopro::blktrace {

void read(const Survey& survey, Sink& sink, const OnProgress& on_progress) {
  LinkerInput linker(survey, sink);
  Pairing pairing(survey, linker);
  merge(survey.runs, on_progress, [&](const Record& record) { pairing.add(record); });
  Summary summary{.end = survey.end,
                  .clock = "monotonic",
                  .stats = {{"events_recorded", survey.events},
                            {"events_lost", survey.skipped},
                            {"damaged_places", survey.damaged_places},
                            {"blktrace_doubtful_latencies", survey.doubtful}},
                  .notes = survey.notes};
  pairing.add_stats(summary.stats);
  linker.finish(std::move(summary));
}

}  // namespace iopro::blktrace
