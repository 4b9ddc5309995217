// Follows each call from its start to its end, and writes its row. An asynchronous call (AIO or
// io_uring) may pass through several threads, and have none at work on it in between.
#pragma once

#include "profiler-core/link/base/key_map.h"
#include "profiler-core/link/objects/renames.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Calls {
 public:
  Calls(Context& context, Accountant& accountant, WaitQueues& wait_queues, Renames& renames)
      : context_(context), accountant_(accountant), wait_queues_(wait_queues), renames_(renames) {}

  // Called once, before any event. The header tells how system calls are numbered.
  void read_header(const iopro_log_header& header);

  // Begins a call, with one thread at work on it.
  CallRef begin(const CallEvent& event, Nanos start, ActorId actor);
  // These two return null if the asynchronous call began before the run.
  LiveCall* find(AsyncKey key);
  CallRef resume(AsyncKey key, ActorId by);
  // Called after begin() for an asynchronous call that was submitted some time ago. Its thread was
  // at work on other things until `busy_until`.
  [[gnu::noinline]] void note_first_issue(LiveCall& call, Nanos busy_until);
  // Called when a thread stops working on the call.
  void suspend(LiveCall& call);
  // The row is written once the call has ended and no thread works on it.
  void end(LiveCall& call, std::int64_t result, Nanos end);
  void end_async(AsyncKey key, std::int64_t result);
  // Writes the asynchronous calls that have not ended.
  void clear();
  void keep(IdsInUse& ids) const;

  // Called when an operation shows that the call is a sync.
  [[gnu::noinline]] void note_sync(LiveCall& call);
  // Between these two, an asynchronous call's time goes to the layer that its I/O is in.
  void begin_async_io(LiveCall& call);
  void end_async_io(LiveCall& call) {
    if (call.async_io) account_async_io(call);
  }

  // Accounts the time up to `until` as running, for each of the thread's calls. It must be called
  // before the thread changes its layer.
  [[gnu::always_inline]] void account_running(Thread& thread, Nanos until) {
    if (!context_.tracks_latency || thread.call() == nullptr) return;
    if (thread.calls.size() > 1 || context_.wants_phases()) return account_each_call(thread, until);
    Accountant::add_running_time(*thread.call(), thread.layer(), until,
                                 thread.frames.back().on_storage);
  }
  // Accounts a wait for each of the thread's calls. `end` is kNone if its end will never be seen.
  void account_wait(Thread& thread, const Waiter& waiter, Nanos end);

 private:
  struct Type {
    TextId name{};
    CallTraits traits;
  };

  [[gnu::noinline]] void account_each_call(Thread& thread, Nanos until);
  Type type_of(std::uint32_t number);
  [[gnu::cold]] Type add_type(std::uint32_t number);
  bool is_worker(ActorId id) const;
  [[gnu::noinline]] void change_names(const LiveCall& call);
  [[gnu::noinline]] WaiterRef wait_for_own_io(const LiveCall& call, WaitKind kind);
  [[gnu::noinline]] void account_async_io(LiveCall& call);
  [[gnu::noinline]] void abandon(LiveCall& call);
  void write_row(LiveCall& call);

  Context& context_;
  Accountant& accountant_;
  WaitQueues& wait_queues_;
  Renames& renames_;
  Pool<LiveCall> pool_;
  KeyMap<AsyncKey, CallRef> asynchronous_;
  std::array<std::uint32_t, 2> architectures_{};
  std::vector<Type> types_;  // by number, filled in on first use
  CallId last_id_{};
};

}  // namespace iopro::link
