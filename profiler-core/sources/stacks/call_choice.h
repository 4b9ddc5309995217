// Decides which calls get a stack. The kernel sorts out system calls by their type and thread. All
// else is tested here, after the stack has been copied but before it is unwound.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "profiler-core/filter/filter.h"
#include "profiler-core/sources/processes/task_changes.h"

namespace iopro {

class CallChoice {
 public:
  enum class Faults : std::uint8_t { none, major, all };

  // Throws Error for a type that no call has.
  explicit CallChoice(Filter filter);

  // For the tracepoint raw_syscalls:sys_enter, in the language of ftrace's event filters.
  std::string tracepoint_filter() const;
  Faults faults() const { return faults_; }

  void apply(const TaskChange& change);
  // Called for every sampled system call, as it may change the thread's user.
  void syscall_begins(std::uint32_t tid, std::uint32_t number, std::uint64_t first_argument);
  bool wants_syscall(std::uint32_t number) const {
    return number < wanted_.size() && wanted_[number];
  }
  bool wants_thread(std::uint32_t pid, std::uint32_t tid);

 private:
  struct Task {
    std::string comm;
    std::uint32_t uid = 0;
    bool uid_may_have_changed = false;
    bool is_wanted = false;
    std::uint64_t decided_at = 0;  // a value of `renames_`
  };

  void choose_type(std::uint32_t type);
  bool tests_threads() const;
  Task& task(std::uint32_t tid);
  bool decide(std::uint32_t pid, std::uint32_t tid);

  Filter filter_;
  std::vector<bool> wanted_;
  std::vector<std::uint32_t> uid_setters_;
  Faults faults_ = Faults::none;
  absl::flat_hash_map<std::uint32_t, Task> tasks_;
  std::uint64_t renames_ = 1;
};

}  // namespace iopro
