// Journal commits: why they happened, and what they cost.
#include "exporters/views/report/parts.h"

namespace iopro::report {

void write_commits(Page& page, const Findings& found, CommitStats& commits) {
  auto& reasons = page.table("commit_reasons", "Journal commits",
                             {{"device", "device", Align::name},
                              {"reason", "reason", Align::left},
                              {"commits", "count"},
                              {"bytes", "size"},
                              {"p50_bytes", "p50 size"},
                              {"max_bytes", "largest"},
                              {"p50_ns", "p50 time"},
                              {"max_ns", "slowest"}});
  for (const auto& [key, group] : commits.groups) {
    reasons.add({found.device(key.first), Value::name(name(key.second)),
                 Value::count(group.sizes.count()), Value::size(group.sizes.sum()),
                 Value::size(group.sizes.percentile(50)), Value::size(group.sizes.max()),
                 Value::time(group.times.percentile(50)), Value::time(group.times.max())});
  }
  auto& slowest = page.table("slowest_commits", "",
                             {{"duration_ns", "slowest"},
                              {"id", "commit"},
                              {"start_ns", "at"},
                              {"device", "device", Align::name},
                              {"bytes", "size"},
                              {"reason", "reason", Align::left},
                              {"trigger_syscall_id", "for call"}});
  std::size_t rows = 0;
  for (const auto& [duration, row] : commits.slowest.sorted()) {
    if (++rows > found.top) break;
    slowest.add({Value::time(duration), Value::id(raw(row.id)), found.moment(row.start),
                 found.device(row.device), Value::size(row.bytes), Value::name(name(row.reason)),
                 row.trigger == CallId::none ? Value{} : Value::id(raw(row.trigger))});
  }
  page.space();
  if (commits.groups.empty() && found.has_causes()) page.say("No journal was committed.");
}

}  // namespace iopro::report
