// Bytes by program, process and cgroup.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/usage_table.h"
#include "profiler-core/analysis/usage_by_owner.h"

namespace iopro::report {
namespace {

std::vector<OwnerRow> rank(const Findings& found, OwnerKey key) {
  return rank_owners(found.ledger, key, found.top,
                     found.brief ? MereSubmitters::left_out : MereSubmitters::included);
}

void write_groups(Page& page, const Findings& found, const std::string& key,
                  const std::string& heading, const std::vector<OwnerRow>& groups) {
  UsageTable table(page, found, key,
                   {{"comm", found.has_causes() ? heading : "submitter", Align::name},
                    {"pid", "pid"},
                    {"processes", ""}},
                   {{"submitted_bytes", ""},
                    {"main_submitter", found.has_causes() ? "submitted by" : "", Align::name},
                    {"main_submitter_share", ""}});
  for (const OwnerRow& group : groups) {
    if (group.usage.idle()) continue;
    if (found.brief && &group != groups.data() && !group.usage.moved_bytes()) break;
    const auto processes = std::ssize(group.pids);
    Value pid = processes == 1 ? Value::id(*group.pids.begin()) : Value{};
    if (processes > 1) pid.words = fmt::format("({})", processes);
    std::vector<Value> after{Value::size(group.submitted)};
    const auto main = std::ranges::max_element(group.submitters, {},
                                               [](const auto& entry) { return entry.second; });
    if (main != group.submitters.end()) {
      const Value share = Value::share(main->second, group.usage.disk());
      Value submitter = Value::name(main->first);
      submitter.words = fmt::format(
          "{} {}", main->first == group.name ? "itself" : submitter.text(), share.text());
      after.insert(after.end(), {submitter, share});
    }
    table.add({Value::name(group.name), pid, Value::count(processes)}, group.usage, after);
  }
}

// What blktrace would have said, beside the truth.
void write_submitters(Page& page, const Findings& found) {
  auto& table = page.table("submitters", "Who handed the bytes to the block layer",
                           {{"comm", "submitter", Align::name},
                            {"submitted_bytes", "submitted"},
                            {"caused_bytes", "caused"}});
  for (const OwnerRow& group : rank_submitters(found.ledger, found.top)) {
    table.add(
        {Value::name(group.name), Value::size(group.submitted), Value::size(group.usage.disk())});
  }
}

}  // namespace

void write_programs(Page& page, const Findings& found) {
  write_groups(page, found, "programs", "program", rank(found, OwnerKey::program));
}

void write_processes(Page& page, const Findings& found) {
  write_groups(page, found, "processes", "process", rank(found, OwnerKey::process));
  if (found.has_causes()) write_submitters(page, found);
}

void write_services(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  using Entry = std::pair<std::pair<TextId, TextId>, ServiceUsage>;
  std::vector<Entry> services(found.ledger.services.begin(), found.ledger.services.end());
  keep_largest(services, found.top, [](const Entry& entry) {
    return std::pair(entry.second.read + entry.second.written, entry.second.calls);
  });
  auto& table = page.table("fuse_daemons", "",
                           {{"daemon", "FUSE daemon", Align::name},
                            {"client", "worked for", Align::name},
                            {"calls", "calls"},
                            {"read_bytes", "read"},
                            {"written_bytes", "wrote"}});
  for (const auto& [names, usage] : services) {
    table.add({found.text(names.first), found.text(names.second), Value::count(usage.calls),
               Value::size(usage.read), Value::size(usage.written)});
  }
}

void write_cgroups(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  const std::vector<OwnerRow> groups = rank(found, OwnerKey::cgroup);
  UsageTable table(page, found, "cgroups", {{"cgroup", "cgroup", Align::name}});
  // With one cgroup the table would only repeat the totals.
  const auto busy = std::ranges::count_if(groups, [](const OwnerRow& group) {
    return !group.name.empty() && group.usage.moved_bytes();
  });
  if (found.brief && busy < 2) table.hide_from_people();
  for (const OwnerRow& group : groups) {
    if (!group.usage.idle()) table.add({Value::name(group.name)}, group.usage);
  }
}

}  // namespace iopro::report
