// Bytes by program, process and cgroup.
#include <fmt/format.h>

#include <map>
#include <set>

#include "exporters/common/units.h"
#include "exporters/views/report/usage_grid.h"
#include "profiler-core/io/text.h"

namespace iopro::report {
namespace {

struct Group {
  std::string name;
  std::set<std::uint32_t> pids;
  Usage usage;
  Bytes submitted = 0;
  std::map<std::string_view, Bytes> submitters;
};

// Which of the kernel's workers or journals it was says little, and takes much room.
std::string_view family(std::string_view comm) {
  return comm.starts_with("kworker/") || comm.starts_with("jbd2/") ? comm.substr(0, comm.find('/'))
                                                                   : comm;
}

// `key` gives a name and a number that sets namesakes apart.
template <typename Key>
std::vector<Group> rank(const Findings& found, Key key) {
  std::map<std::pair<std::string, std::uint32_t>, Group> groups;
  for (const Owner& owner : found.ledger.owners) {
    if (owner.usage.idle() && (found.brief || owner.submitted == 0)) continue;
    const auto identity = key(owner);
    Group& group = groups[identity];
    group.name = identity.first;
    if (owner.pid != 0) group.pids.insert(owner.pid);
    group.usage += owner.usage;
    group.submitted += owner.submitted;
    for (const auto& [comm, bytes] : owner.submitters) {
      group.submitters[family(found.catalog.texts[comm])] += bytes;
    }
  }
  std::vector<Group> ranked;
  ranked.reserve(groups.size());
  for (auto& [identity, group] : groups) ranked.push_back(std::move(group));
  keep_largest(ranked, found.top,
               [](const Group& group) { return std::pair(group.usage.weight(), group.submitted); });
  return ranked;
}

void write_groups(Page& page, const Findings& found, const std::string& key,
                  const std::string& heading, const std::vector<Group>& groups) {
  UsageGrid grid(page, found, key,
                 {{"comm", !found.has_causes() ? "submitter" : heading, Align::name},
                  {"pid", "pid"},
                  {"processes", ""}},
                 {{"submitted_bytes", ""},
                  {"main_submitter", !found.has_causes() ? "" : "submitted by", Align::name},
                  {"main_submitter_share", ""}});
  for (const Group& group : groups) {
    if (group.usage.idle()) continue;
    if (found.brief && &group != groups.data() && !group.usage.moved_bytes()) break;
    const auto processes = std::ssize(group.pids);
    Value pid = processes == 1 ? Value::id(*group.pids.begin()) : Value{};
    if (processes > 1) pid.text = fmt::format("({})", processes);
    std::vector<Value> after{Value::size(group.submitted)};
    const auto main = std::ranges::max_element(group.submitters, {},
                                               [](const auto& entry) { return entry.second; });
    if (main != group.submitters.end()) {
      const Value share = Value::share(main->second, group.usage.disk());
      Value submitter = Value::name(main->first);
      submitter.text =
          fmt::format("{} {}", main->first == group.name ? "itself" : submitter.text, share.text);
      after.insert(after.end(), {submitter, share});
    }
    grid.add({Value::name(group.name), pid, Value::count(processes)}, group.usage, after);
  }
}

// What blktrace would have said, beside the truth.
void write_submitters(Page& page, const Findings& found) {
  Findings every = found;
  every.top = found.ledger.owners.size();
  std::vector<Group> groups = rank(every, [&](const Owner& owner) {
    return std::pair(std::string(family(owner.name(found.catalog))), 0U);
  });
  keep_largest(groups, found.top, [](const Group& group) { return group.submitted; });
  auto& grid = page.grid("submitters", "Who handed the bytes to the block layer",
                         {{"comm", "submitter", Align::name},
                          {"submitted_bytes", "submitted"},
                          {"caused_bytes", "caused"}});
  for (const Group& group : groups) {
    if (group.submitted == 0) break;
    grid.add(
        {Value::name(group.name), Value::size(group.submitted), Value::size(group.usage.disk())});
  }
}

}  // namespace

void write_programs(Page& page, const Findings& found) {
  write_groups(page, found, "programs", "program", rank(found, [&](const Owner& owner) {
                 return std::pair(owner.name(found.catalog), 0U);
               }));
}

void write_processes(Page& page, const Findings& found) {
  write_groups(page, found, "processes", "process", rank(found, [&](const Owner& owner) {
                 return std::pair(owner.name(found.catalog), owner.pid);
               }));
  if (found.has_causes()) write_submitters(page, found);
}

void write_services(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  using Entry = std::pair<std::pair<TextId, TextId>, ServiceUsage>;
  std::vector<Entry> services(found.ledger.services.begin(), found.ledger.services.end());
  keep_largest(services, found.top, [](const Entry& entry) {
    return std::pair(entry.second.read + entry.second.written, entry.second.calls);
  });
  auto& grid = page.grid("fuse_daemons", "",
                         {{"daemon", "FUSE daemon", Align::name},
                          {"client", "worked for", Align::name},
                          {"calls", "calls"},
                          {"read_bytes", "read"},
                          {"written_bytes", "wrote"}});
  for (const auto& [names, usage] : services) {
    grid.add({found.text(names.first), found.text(names.second), Value::count(usage.calls),
              Value::size(usage.read), Value::size(usage.written)});
  }
}

void write_cgroups(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  const std::vector<Group> groups = rank(found, [&](const Owner& owner) {
    return std::pair(std::string(found.catalog.texts[owner.cgroup]), 0U);
  });
  UsageGrid grid(page, found, "cgroups", {{"cgroup", "cgroup", Align::name}});
  // With one cgroup the table would only repeat the totals.
  const auto busy = std::ranges::count_if(
      groups, [](const Group& group) { return !group.name.empty() && group.usage.moved_bytes(); });
  if (found.brief && busy < 2) grid.hide();
  for (const Group& group : groups) {
    if (!group.usage.idle()) grid.add({Value::name(group.name)}, group.usage);
  }
}

}  // namespace iopro::report
