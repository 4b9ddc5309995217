// Bytes by program, process, thread, user and cgroup.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/usage_table.h"
#include "profiler-core/analysis/usage_by_owner.h"
#include "profiler-core/io/text.h"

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
    Value name = Value::name(group.name);
    if (processes == 1 && !found.brief) {
      const Process& process = found.catalog.processes[group.actor.process];
      if (has_telling_title(process, found.catalog))
        name.words = printable(found.catalog.texts[process.title]);
    }
    table.add({name, pid, Value::count(processes)}, group.usage, after);
  }
}

Value task_id(std::uint32_t id) { return id == 0 ? Value{} : Value::id(id); }

void write_titles(Page& page, const Findings& found, const std::vector<OwnerRow>& rows) {
  const auto process_of = [&](const OwnerRow& row) {
    return found.catalog.processes[row.actor.process];
  };
  const bool any_arguments = std::ranges::any_of(
      rows, [&](const OwnerRow& row) { return process_of(row).arguments != TextId::none; });
  auto& table = page.table("titles", "",
                           {{"pid", "pid"},
                            {"title", "title", Align::name},
                            {"exe", "executable", Align::name},
                            {"arguments", any_arguments ? "arguments" : "", Align::name}});
  for (const OwnerRow& row : rows) {
    const Process process = process_of(row);
    if (row.usage.idle() || (process.title == TextId::none && process.exe == TextId::none))
      continue;
    table.add({Value::id(process.pid), found.text(process.title), found.text(process.exe),
               found.text(process.arguments)});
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
  const std::vector<OwnerRow> processes = rank(found, OwnerKey::process);
  write_groups(page, found, "processes", "process", processes);
  if (!found.has_causes()) return;
  write_titles(page, found, processes);
  write_submitters(page, found);
}

void write_threads(Page& page, const Findings& found) {
  UsageTable table(page, found, "threads",
                   {{"comm", "thread", Align::name},
                    {"tid", "tid"},
                    {"pid", found.has_causes() ? "pid" : ""},
                    {"program", ""}});
  for (const OwnerRow& row :
       rank_owners(found.ledger, OwnerKey::thread, found.top, MereSubmitters::left_out)) {
    const Actor& actor = row.actor;
    table.add(
        {Value::name(row.name), task_id(actor.tid), task_id(actor.pid), found.text(actor.program)},
        row.usage);
  }
}

void write_users(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  UsageTable table(page, found, "users", {{"uid", "uid"}}, {{"processes", "processes"}});
  for (const OwnerRow& row :
       rank_owners(found.ledger, OwnerKey::user, found.top, MereSubmitters::left_out)) {
    table.add({row.actor.uid == kNone ? Value::label("(no owner)") : Value::id(row.actor.uid)},
              row.usage, {Value::count(std::ssize(row.pids))});
  }
}

void write_process_tree(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  constexpr int kDeepestIndent = 12;
  UsageTable table(page, found, "tree",
                   {{"comm", "process and descendants", Align::name},
                    {"pid", "pid"},
                    {"parent_pid", ""},
                    {"depth", ""},
                    {"title", ""},
                    {"exe", ""}},
                   {{"own_disk_bytes", "its own"}});
  for (const TreeRow& row : rank_process_tree(found.ledger, found.top)) {
    const Process& process = found.catalog.processes[row.process];
    const std::string indent(std::min(row.depth, kDeepestIndent), ' ');
    table.add(
        {found.text(process.comm)
             .shown_as(indent + printable(process_name(process, process.comm, found.catalog))),
         Value::id(process.pid), task_id(process.parent_pid), Value::count(row.depth),
         found.text(process.title), found.text(process.exe)},
        row.usage, {Value::size(row.own_disk_bytes)});
  }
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
