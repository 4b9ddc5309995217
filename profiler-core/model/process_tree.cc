#include "profiler-core/model/process_tree.h"

#include <algorithm>

namespace iopro {
namespace {

// Of the processes that had a PID, the parent is the last one that the trace showed before the
// child. A parent that the trace shows only later is the first one after it.
std::vector<ProcessId> find_parents(const Catalog& catalog) {
  absl::flat_hash_map<std::uint32_t, std::vector<ProcessId>> by_pid;
  for (ProcessId id{}; raw(id) < catalog.processes.count();) {
    const std::uint32_t pid = catalog.processes[next(id)].pid;
    by_pid[pid].push_back(id);
  }
  std::vector<ProcessId> parents(catalog.processes.count() + 1);
  for (ProcessId id{}; raw(id) < catalog.processes.count();) {
    const Process& child = catalog.processes[next(id)];
    const auto found = by_pid.find(child.parent_pid);
    if (found == by_pid.end() || child.parent_pid == 0 || child.parent_pid == child.pid) continue;
    const auto later = std::ranges::lower_bound(found->second, id);
    parents[raw(id)] = later == found->second.begin() ? *later : *std::prev(later);
  }
  return parents;
}

}  // namespace

ProcessTree::ProcessTree(const Catalog& catalog) : parents_(find_parents(catalog)) {
  enum class State : std::uint8_t { unseen, on_path, listed };
  std::vector<State> states(parents_.size());
  states[raw(ProcessId::none)] = State::listed;
  std::vector<ProcessId> path;
  for (ProcessId id{}; raw(id) < catalog.processes.count();) {
    ProcessId above = next(id);
    for (; states[raw(above)] == State::unseen; above = parent(above)) {
      states[raw(above)] = State::on_path;
      path.push_back(above);
    }
    // Reused PIDs or a damaged log can make a process its own ancestor.
    if (states[raw(above)] == State::on_path) parents_[raw(path.back())] = ProcessId::none;
    for (; !path.empty(); path.pop_back()) {
      states[raw(path.back())] = State::listed;
      top_down_.push_back(path.back());
    }
  }
}

}  // namespace iopro
