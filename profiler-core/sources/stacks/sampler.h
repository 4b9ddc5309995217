// Has the kernel copy a thread's registers and stack at each call, and unwinds them as they come.
// The copies never leave perf's rings.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <absl/container/node_hash_set.h>

#include "profiler-core/sources/processes/watcher_thread.h"
#include "profiler-core/sources/stacks/address_spaces.h"
#include "profiler-core/sources/stacks/call_choice.h"
#include "profiler-core/sources/stacks/counter_clock.h"
#include "profiler-core/sources/stacks/sample_history.h"

namespace iopro {

class Sampler {
 public:
  // `stack_bytes` of each stack are copied.
  Sampler(CallChoice choice, Bytes stack_bytes, bool for_ring);

  // `ready` tells when the sampling has begun, or why it cannot.
  void run(const WatcherThread::Sleep& sleep, std::promise<void>& ready);
  SampleHistory& history() { return history_; }

 private:
  // A time in which a ring was full. No sample from it is used: the next one of its thread may be
  // missing, and it would be taken for that.
  struct Overflow {
    Nanos from = 0;
    Nanos until = 0;
    bool is_marked = false;
  };

  void read_address_spaces();
  void take_records();
  void take_sample(const PerfRecord& record);
  const UnwoundStack* intern(const UnwoundStack& stack);
  void release_rings(Nanos taken_until);
  void add_loss(Nanos time, std::int64_t count);

  CallChoice choice_;
  Bytes stack_bytes_;
  std::uint32_t own_pid_;
  CounterClock clock_;
  PerfRings task_changes_;
  std::optional<PerfRings> samples_;
  AddressSpaces spaces_;
  absl::node_hash_set<UnwoundStack> stacks_;
  std::size_t stack_bytes_kept_ = 0;
  absl::flat_hash_set<std::uint32_t> sampled_threads_;
  std::vector<Overflow> overflows_;
  std::int64_t accounted_ = 0;  // samples that have come, or that the kernel has said it lost
  SampleHistory history_;

  std::vector<PerfRecord> records_;
  UnwoundStack frames_;
  std::vector<StackSample> batch_;
};

}  // namespace iopro
