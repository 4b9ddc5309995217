#include "profiler-core/blktrace/reader.h"

#include "profiler-core/blktrace/merge.h"
#include "profiler-core/blktrace/pairing.h"

namespace iopro::blktrace {

void read(const Survey& survey, Sink& sink, const Advance& advance) {
  Feed feed(survey, sink);
  Pairing pairing(survey, feed);
  std::size_t unreported = 0;
  merge(survey.runs, [&](const Record& record) {
    pairing.add(record);
    unreported += record.length();
    if (unreported >= kAdvanceBytes) advance(std::exchange(unreported, 0));
  });
  Summary summary{.end = survey.end,
                  .clock = "monotonic",
                  .stats = {{"events_recorded", survey.events}, {"events_lost", survey.skipped}},
                  .notes = survey.notes};
  pairing.add_stats(summary.stats);
  feed.finish(std::move(summary));
}

}  // namespace iopro::blktrace
