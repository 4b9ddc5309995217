// Totals from each mark to the next.

#include "exporters/views/report/usage_table.h"

namespace iopro::report {

void write_marks(Page& page, const Findings& found, BetweenMarks& marks) {
  if (!found.has_causes()) return;
  const auto& stretches = marks.stretches;
  UsageTable table(page, found, "between_marks",
                   {{"mark", "from mark", Align::name}, {"start_ns", ""}, {"duration_ns", "for"}},
                   {{"flushes", "flushes"}});
  if (stretches.size() == 1) {
    page.space();
    return page.say("The trace has no marks.");
  }
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    const Nanos start = i == 0 ? found.catalog.info.start : stretches[i].start;
    const Nanos end = i + 1 < stretches.size() ? stretches[i + 1].start : found.summary.end;
    table.add({i == 0 ? Value::label("(start)") : Value::name(stretches[i].mark),
               found.moment(start), Value::time(std::max<Nanos>(end - start, 0))},
              stretches[i].usage, {Value::count(stretches[i].flushes)});
  }
  page.say("Disk bytes count when they were queued, which may be long after their calls.");
}

}  // namespace iopro::report
