#include "profiler-core/sources/processes/process_table.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "profiler-core/sources/processes/proc_files.h"
#include "profiler-core/sources/processes/title.h"
#include "profiler-core/sources/processes/watcher_thread.h"

namespace iopro {
namespace {

constexpr Nanos kSecond = std::nano::den;
// The kernel notes a process's start some time before the process can be seen.
constexpr Nanos kLongestFork = 10 * kSecond;
constexpr Nanos kShortestPause = 3 * kSecond / 1000;
constexpr Nanos kLongestPause = 30 * kSecond;

}  // namespace

void ProcessTable::apply(const TaskChange& change) {
  using enum TaskChange::Kind;
  if (change.kind != map && !change.is_of_main_thread()) return;
  if (change.kind == fork) return forked(change);
  const auto found = entries_.find(change.pid);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  if (change.kind == exit) return end(change.pid);
  if (change.kind == exec) entry.young_since = change.time;
  touched_.push_back(change.pid);

  ProcessDescription& process = entry.now;
  // A reading that is later than the notice knows better.
  if (change.time > entry.read_at && change.kind != map) {
    process.comm = change.comm;
    if (change.kind == exec) {
      process.kernel = false;
      process.exe = process.title = process.arguments = {};
      entry.first_arguments.clear();
    }
  }
  // A program is mapped before its loader and its libraries.
  if (change.kind == map && process.exe.empty() && change.mapping.inode != 0) {
    process.exe = change.mapping.path;
  }
  if (change.kind != map || process.title.empty()) schedule(entry, change.time);
}

void ProcessTable::forked(const TaskChange& change) {
  if (const auto known = entries_.find(change.pid); known != entries_.end()) {
    // A scan can be quicker than the notice.
    if (known->second.now.started_by >= change.time) return;
    end(change.pid);
  }
  Entry child{.young_since = change.time, .read_at = change.time};
  if (const auto parent = entries_.find(change.parent_pid); parent != entries_.end()) {
    child.now = parent->second.now;
    child.now.parent_started_by = parent->second.now.started_by;
    child.first_arguments = parent->second.first_arguments;
  }
  child.now.pid = child.now.namespace_pid = change.pid;
  child.now.parent_pid = change.parent_pid;
  child.now.started_after = std::max<Nanos>(change.time - kLongestFork, 0);
  child.now.started_by = change.time;
  touched_.push_back(change.pid);
  schedule(entries_[change.pid] = std::move(child), change.time + kShortestPause);
}

void ProcessTable::scan() {
  const Nanos started_after =
      std::max<Nanos>(std::exchange(last_scan_, monotonic_now()) - kLongestFork, 0);
  std::vector<std::uint32_t> found = list_processes();
  std::erase_if(found, [&](std::uint32_t pid) { return entries_.contains(pid); });
  for (const std::uint32_t pid : found) discover(pid, started_after);
  for (const std::uint32_t pid : found) {
    const auto child = entries_.find(pid);
    if (child == entries_.end()) continue;
    const auto parent = entries_.find(child->second.now.parent_pid);
    if (parent != entries_.end())
      child->second.now.parent_started_by = parent->second.now.started_by;
  }
}

void ProcessTable::discover(std::uint32_t pid, Nanos started_after) {
  const Nanos now = monotonic_now();
  entries_[pid] = {.now = {.pid = pid, .started_after = started_after, .started_by = now},
                   .young_since = now - kSecond / 2};
  read(pid);
}

Nanos ProcessTable::next_reading() const {
  return readings_.empty() ? INT64_MAX : readings_.begin()->first;
}

void ProcessTable::read_due(Nanos now) {
  // The rest must wait, or the kernel's notices would pile up meanwhile.
  constexpr int kMostAtOnce = 16;
  for (int count = 0; count < kMostAtOnce && next_reading() <= now; ++count) {
    read(readings_.begin()->second);
  }
}

void ProcessTable::read_all() {
  std::vector<std::uint32_t> pids;
  for (const auto& [due, pid] : readings_) pids.push_back(pid);
  for (const std::uint32_t pid : pids) read(pid);
}

void ProcessTable::read(std::uint32_t pid) {
  Entry& entry = entries_[pid];
  ProcessDescription& process = entry.now;
  const Nanos now = monotonic_now();
  const std::optional<TaskStatus> status = read_status(pid);
  schedule(entry, now + std::clamp(2 * (now - entry.young_since), kShortestPause, kLongestPause));
  if (!status || (entry.start_time != 0 && entry.start_time != status->start_time)) {
    // Notices about it may still be on their way, so give them some time.
    if (entry.read_at == 0) process = {};
    if (entry.read_at == 0 || status || now - entry.young_since > kLongestFork) end(pid);
    return;
  }

  touched_.push_back(pid);
  if (entry.read_at == 0) process.parent_pid = status->parent_pid;
  entry.start_time = status->start_time;
  process.comm = status->comm;
  process.namespace_pid = status->namespace_pid;
  process.uid = status->uid;
  process.kernel = status->kernel;
  if (status->kernel) {
    entry.read_at = now;
    return schedule(entry, now + 10 * kLongestPause);
  }

  std::string exe = read_exe(pid);
  // A process that has ended but has not been waited for has no program any more.
  if (exe.empty()) {
    entry.read_at = std::max<Nanos>(entry.read_at, 1);
    return;
  }
  entry.read_at = now;
  if (exe != process.exe && !exe.ends_with(" (deleted)")) {
    process.title = process.arguments = {};
    entry.first_arguments.clear();
    process.exe = std::move(exe);
  } else if (process.exe.empty()) {
    process.exe = std::move(exe);
  }
  const CommandLine line = split_command_line(read_command_line(pid, *status));
  if (line.first.empty()) return;
  if (entry.first_arguments.empty()) entry.first_arguments = line.further;
  if (with_arguments_) {
    process.title = line.first;
    process.arguments = absl::StrJoin(line.further, " ");
  } else {
    process.title = title_without_arguments(line.first, process.exe, entry.first_arguments);
  }
}

void ProcessTable::schedule(Entry& entry, Nanos due) {
  readings_.erase({entry.due, entry.now.pid});
  entry.due = due;
  readings_.insert({due, entry.now.pid});
}

void ProcessTable::report(Entry& entry) {
  if (entry.now != entry.reported) updates_.push_back({entry.reported = entry.now});
}

void ProcessTable::end(std::uint32_t pid) {
  auto node = entries_.extract(pid);
  Entry& entry = node.mapped();
  readings_.erase({entry.due, pid});
  // It ended before anything was learnt of it.
  if (entry.now.pid == 0) return;
  report(entry);
  updates_.push_back({std::move(entry.now), true});
}

std::vector<ProcessUpdate> ProcessTable::take_updates() {
  for (const std::uint32_t pid : std::exchange(touched_, {})) {
    if (const auto found = entries_.find(pid); found != entries_.end()) report(found->second);
  }
  return std::exchange(updates_, {});
}

}  // namespace iopro
