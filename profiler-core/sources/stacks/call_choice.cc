#include "profiler-core/sources/stacks/call_choice.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <linux/iopro.h>
#include <sys/syscall.h>

#include <algorithm>

#include "profiler-core/link/tasks/call_names.h"
#include "profiler-core/sources/control/call_filter.h"
#include "profiler-core/sources/processes/proc_files.h"
#include "profiler-core/sources/processes/watcher_thread.h"

namespace iopro {
namespace {

constexpr std::uint32_t kSyscallNumbers = 512;

// Busy programs make these all the time, and they do no storage I/O.
constexpr const char* kNeverOnStorage[] = {
    "futex*",      "*poll*",  "*select*",  "send",         "sendto",      "send*msg",
    "recv*",       "accept*", "*sockopt",  "getsockname",  "getpeername", "rt_sig*",
    "sigaltstack", "*sleep",  "clock_*",   "gettimeofday", "time*",       "*etitimer",
    "sched_*",     "get*id",  "getrandom", "getrusage",    "getcpu",      "sem*",
    "membarrier",  "wait*",   "*kill",     "io_*getevents"};

bool name_matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

CallChoice::CallChoice(Filter filter) : filter_(std::move(filter)), wanted_(kSyscallNumbers) {
  for (std::uint32_t number = 0; number < kSyscallNumbers; ++number) {
    const std::string name = link::call_name(number, kArchitectures);
    wanted_[number] =
        filter_.types.empty() && std::ranges::none_of(kNeverOnStorage, [&](const char* pattern) {
          return name_matches(pattern, name);
        });
    if (!filter_.uids.empty() && (name == "setuid" || name == "setreuid" || name == "setresuid")) {
      uid_setters_.push_back(number);
    }
  }
  // Sampling every fault would slow down each program that allocates memory.
  if (filter_.types.empty()) faults_ = Faults::major;
  for (const std::uint32_t type : call_types_named(filter_.types)) choose_type(type);
}

// An asynchronous call gets the stack of the system call that submitted it.
void CallChoice::choose_type(std::uint32_t type) {
  if (type >= IOPRO_CALL_IO_URING) {
    wanted_[SYS_io_uring_enter] = true;
  } else if (type >= IOPRO_CALL_AIO) {
    wanted_[SYS_io_submit] = true;
  } else if (type >= IOPRO_CALL_FAULT) {
    faults_ = Faults::all;
  } else if (type < kSyscallNumbers) {
    wanted_[type] = true;
  }
}

std::string CallChoice::tracepoint_filter() const {
  std::vector<std::uint32_t> sampled;
  for (std::uint32_t number = 0; number < kSyscallNumbers; ++number) {
    if (wanted_[number] || std::ranges::count(uid_setters_, number) > 0) sampled.push_back(number);
  }
  std::vector<std::string> ranges;
  for (const auto& [first, last] : as_ranges(sampled)) {
    ranges.push_back(first == last ? fmt::format("id=={}", first)
                                   : fmt::format("(id>={}&&id<={})", first, last));
  }
  if (ranges.empty()) ranges.emplace_back("id<0");
  std::string text = fmt::format("({})&&comm!=\"{}\"", fmt::join(ranges, "||"), kWatcherName);
  // A filter may be no longer than a page.
  constexpr std::size_t kMostThreads = 32;
  if (!filter_.tids.empty() && filter_.tids.size() <= kMostThreads) {
    text += fmt::format("&&(common_pid=={})", fmt::join(filter_.tids, "||common_pid=="));
  }
  return text;
}

bool CallChoice::tests_threads() const {
  return !filter_.pids.empty() || !filter_.tids.empty() || !filter_.comms.empty() ||
         !filter_.uids.empty();
}

CallChoice::Task& CallChoice::task(std::uint32_t tid) {
  const auto [entry, is_new] = tasks_.try_emplace(tid);
  Task& known = entry->second;
  if (is_new || known.uid_may_have_changed) {
    if (const auto status = read_status(tid)) {
      if (is_new) known.comm = status->comm;
      known.uid = status->uid;
    }
    known.uid_may_have_changed = false;
    known.decided_at = 0;
  }
  return known;
}

void CallChoice::apply(const TaskChange& change) {
  using Kind = TaskChange::Kind;
  if (!tests_threads() || change.kind == Kind::map) return;
  if (change.kind == Kind::exit) {
    tasks_.erase(change.tid);
  } else if (change.kind == Kind::fork) {
    Task child = task(change.parent_tid);
    child.decided_at = 0;
    tasks_[change.tid] = std::move(child);
  } else {
    task(change.tid).comm = change.comm;
    ++renames_;
  }
}

void CallChoice::syscall_begins(std::uint32_t tid, std::uint32_t number,
                                std::uint64_t first_argument) {
  if (std::ranges::find(uid_setters_, number) == uid_setters_.end()) return;
  // If the thread ends before /proc can be asked, the call is taken to have succeeded.
  Task& caller = task(tid);
  if (const auto uid = static_cast<std::uint32_t>(first_argument); uid != UINT32_MAX)
    caller.uid = uid;
  caller.uid_may_have_changed = true;
}

bool CallChoice::wants_thread(std::uint32_t pid, std::uint32_t tid) {
  if (!tests_threads()) return true;
  if (const Task& known = task(tid); known.decided_at == renames_) return known.is_wanted;
  const bool is_wanted = decide(pid, tid);
  Task& known = task(tid);
  known.decided_at = renames_;
  return known.is_wanted = is_wanted;
}

bool CallChoice::decide(std::uint32_t pid, std::uint32_t tid) {
  // A copy, as looking up another task may move this one.
  const std::string program = task(pid).comm;
  const Task& thread = task(tid);
  return caller_matches(filter_, {pid, tid, thread.uid, thread.comm, program});
}

}  // namespace iopro
