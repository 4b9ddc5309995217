// Who was in whose way.

#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

void write_pairs(Page& page, const Findings& found, const DelayStats& delays, DelayStats::Key key) {
  const bool by_program = key == DelayStats::Key::program;
  const std::vector<DelayStats::Row> rows = delays.rank(key, found.top);
  auto& table = page.table(by_program ? "delays" : "cgroup_delays", "",
                           {{"victim", by_program ? "program" : "cgroup", Align::name},
                            {"ns", "lost"},
                            {"share", " "},
                            {"culprit", "to", Align::name},
                            {"by_itself", ""},
                            {"reason", "reason", Align::left},
                            {"path", "mostly for its file", Align::name}});
  const Nanos total = found.calls.latency().sum();
  // The summary shows delays only if they matter. With one cgroup, its table would add nothing.
  table.for_people = by_program
                         ? !found.brief || (delays.imposed() > 0 && 10 * delays.imposed() >= total)
                         : std::ranges::any_of(rows, [&](const DelayStats::Row& row) {
                             return row.victim != rows.front().victim ||
                                    (!row.culprit.empty() && row.culprit != row.victim);
                           });
  for (const DelayStats::Row& row : rows) {
    Value culprit = Value::name(row.culprit);
    if (row.by_itself) culprit.words = "itself";
    if (row.culprit.empty() && row.reason != DelayReason::worker) culprit.words = "(unknown)";
    table.add({Value::name(row.victim), Value::time(row.time), Value::share(row.time, total),
               culprit, Value::flag(row.by_itself), Value::name(name(row.reason)),
               Value::name(found.catalog.paths[row.main_path])});
  }
  if (by_program && !found.brief) {
    page.say(rows.empty() ? "No call was held up by a queue, commit, lock or limit."
                          : "The percentages are of all time in calls.");
  }
}

}  // namespace

void write_delays(Page& page, const Findings& found, DelayStats& delays) {
  if (!found.has_causes()) return;
  write_pairs(page, found, delays, DelayStats::Key::program);
  if (!found.brief) write_pairs(page, found, delays, DelayStats::Key::cgroup);
}

}  // namespace iopro::report
