#include "profiler-core/sources/stacks/call_choice.h"

#include <fmt/format.h>
#include <fnmatch.h>
#include <linux/iopro.h>
#include <seccomp.h>

#include <algorithm>

#include "profiler-core/error.h"
#include "profiler-core/filter/matcher.h"
#include "profiler-core/link/tasks/call_names.h"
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

std::string native_call_name(std::uint32_t type) {
  const std::array<std::uint32_t, 2> architectures{seccomp_arch_native(), 0};
  return link::call_name(type, architectures);
}

bool name_matches(const std::string& pattern, const std::string& name) {
  return ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
}

}  // namespace

CallChoice::CallChoice(Filter filter) : filter_(std::move(filter)), wanted_(kSyscallNumbers) {
  for (std::uint32_t number = 0; number < kSyscallNumbers; ++number) {
    const std::string& name = names_.emplace_back(native_call_name(number));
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
  for (const std::string& pattern : filter_.types) choose_type(pattern);
}

void CallChoice::choose_type(const std::string& pattern) {
  const auto matches_one_of = [&](std::uint32_t first, std::uint32_t count) {
    for (std::uint32_t type = first; type < first + count; ++type) {
      if (name_matches(pattern, native_call_name(type))) return true;
    }
    return false;
  };
  constexpr std::uint32_t kAsyncTypes = 64;
  const bool aio = matches_one_of(IOPRO_CALL_AIO, kAsyncTypes);
  const bool io_uring = matches_one_of(IOPRO_CALL_IO_URING, kAsyncTypes);
  bool found = matches_one_of(IOPRO_CALL_FAULT, 2);
  if (found) faults_ = Faults::all;
  for (std::uint32_t number = 0; number < kSyscallNumbers; ++number) {
    const std::string& name = names_[number];
    if (name_matches(pattern, name) || (aio && name == "io_submit") ||
        (io_uring && name == "io_uring_enter")) {
      wanted_[number] = found = true;
    }
  }
  if (!found) throw Error("--type {}: no call has that name", pattern);
}

std::string CallChoice::tracepoint_filter() const {
  std::vector<bool> sampled = wanted_;
  for (const std::uint32_t number : uid_setters_) sampled[number] = true;
  std::vector<std::string> ranges;
  for (std::uint32_t first = 0; first < kSyscallNumbers; ++first) {
    if (!sampled[first]) continue;
    std::uint32_t last = first;
    while (last + 1 < kSyscallNumbers && sampled[last + 1]) ++last;
    ranges.push_back(first == last ? fmt::format("id=={}", first)
                                   : fmt::format("(id>={}&&id<={})", first, last));
    first = last;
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

// The filters mean what they mean for a trace, so ask the same code about a trace of one thread.
bool CallChoice::decide(std::uint32_t pid, std::uint32_t tid) {
  Catalog catalog;
  const TextId program = catalog.texts.intern(task(pid).comm);
  const Task& thread = task(tid);
  const ActorId actor =
      catalog.actors.add({.process = catalog.processes.add({.pid = pid, .comm = program}),
                          .pid = pid,
                          .tid = tid,
                          .uid = thread.uid,
                          .comm = catalog.texts.intern(thread.comm),
                          .program = program});
  return Matcher(filter_, catalog).actor(actor);
}

}  // namespace iopro
