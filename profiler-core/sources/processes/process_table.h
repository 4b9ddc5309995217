// Follows the machine's processes, from the kernel's notices and from /proc.
#pragma once

#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "profiler-core/sources/processes/task_changes.h"

namespace iopro {

// See struct iopro_process.
struct ProcessDescription {
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  std::uint32_t namespace_pid = 0;
  std::uint32_t uid = 0;
  Nanos started_after = 0;
  Nanos started_by = 0;
  Nanos parent_started_by = 0;
  bool kernel = false;
  std::string comm;
  std::string exe;
  std::string title;
  std::string arguments;

  bool operator==(const ProcessDescription&) const = default;
};

struct ProcessUpdate {
  ProcessDescription process;
  bool ended = false;  // then the description is the same as the last
};

class ProcessTable {
 public:
  explicit ProcessTable(bool with_arguments) : with_arguments_(with_arguments) {}

  void apply(const TaskChange& change);
  // Looks for processes of which no notice has come.
  void scan();
  // No notice tells of a new title. So a process is read again and again, less often as it ages.
  Nanos next_reading() const;
  void read_due(Nanos now);
  void read_all();

  // What has changed since the last call.
  std::vector<ProcessUpdate> take_updates();

 private:
  struct Entry {
    ProcessDescription now;
    ProcessDescription reported;
    std::vector<std::string> first_arguments;  // never stored; they tell what a title must not hold
    std::uint64_t start_time = 0;
    Nanos young_since = 0;
    Nanos read_at = 0;
    Nanos due = 0;
  };

  void forked(const TaskChange& change);
  void discover(std::uint32_t pid, Nanos started_after);
  void read(std::uint32_t pid);
  void schedule(Entry& entry, Nanos due);
  void report(Entry& entry);
  void end(std::uint32_t pid);

  bool with_arguments_;
  absl::flat_hash_map<std::uint32_t, Entry> entries_;
  absl::btree_set<std::pair<Nanos, std::uint32_t>> readings_;
  std::vector<std::uint32_t> touched_;
  std::vector<ProcessUpdate> updates_;
  Nanos last_scan_ = 0;
};

}  // namespace iopro
