// Calls from their start to their end, on one thread or handed among several.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/latency/accountant.h"
#include "profiler-core/link/objects/renames.h"

namespace iopro::link {

class Calls {
 public:
  Calls(Context& context, Accountant& accountant, Waiters& waiters, Renames& renames)
      : context_(context), accountant_(accountant), waiters_(waiters), renames_(renames) {}

  void learn(const iopro_log_header& header);

  CallRef begin(const iopro_call& facts, Nanos start, ActorId actor);
  // These two give null if it began before the run.
  LiveCall* find(Key async_id);
  CallRef resume(Key async_id);
  void note_sync(LiveCall& call);
  // From the one until the other, an asynchronous call's time goes to where its I/O is.
  void launch(LiveCall& call);
  void land(LiveCall& call);
  // A thread has stopped working on it.
  void suspend(LiveCall& call);
  // It is written out when it has ended and no thread works on it.
  void end(LiveCall& call, std::int64_t result, Nanos end);
  void end_async(const iopro_async_end& facts);
  void abandon(LiveCall& call);
  void clear();

 private:
  struct Type {
    TextId name{};
    CallTraits traits;
  };

  Type type_of(std::uint32_t number);
  void change_names(const LiveCall& call);
  void watch(LiveCall& call, WaiterRef& waiter, WaitKind kind);
  void write(LiveCall& call);

  Context& context_;
  Accountant& accountant_;
  Waiters& waiters_;
  Renames& renames_;
  Pool<LiveCall> pool_;
  absl::flat_hash_map<Key, CallRef> asynchronous_;
  std::array<std::uint32_t, 2> architectures_{};
  std::vector<Type> types_;
  CallId last_id_{};
};

}  // namespace iopro::link
