// Gives calls their user stacks. A thread's stack is sampled just before each of its system calls,
// also those that are never recorded. So a call's sample is the last one before it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/tasks/threads.h"

namespace iopro::link {

class Stacks {
 public:
  Stacks(Context& context, Threads& threads) : context_(context), threads_(threads) {}

  // Called once, before any event. The header tells how system calls are numbered.
  void read_header(const iopro_log_header& header);
  // Takes STACK_FRAME, STACK, STACK_SAMPLE and STACK_SAMPLES_LOST.
  void handle(const Event& event);
  // Called when the thread's innermost call has just been begun.
  void call_began(const Thread& thread, std::uint32_t type) {
    if (!last_samples_.empty()) give_stack(thread, type);
  }

  void forget(Tid tid) { last_samples_.erase(tid); }
  // Called at each log's header. One that continues the last with no gap was written by the
  // guardian of a killed recorder, which has no samples.
  void log_began();
  void gap();
  void finish(Summary& summary) const;
  void keep(IdsInUse& ids) const;

 private:
  struct Definition {
    Stack stack;   // until some call has it
    StackId id{};  // from then on
  };
  struct Sample {
    std::uint32_t stack = 0;
    std::uint32_t syscall = 0;
    Nanos time = 0;
    bool used = false;
  };
  struct LastSamples {
    Sample syscall;
    Sample fault;
  };

  void define_frame(const Event& event);
  void define_stack(const Event& event);
  void take_sample(const Event& event);
  [[gnu::noinline]] void give_stack(const Thread& thread, std::uint32_t type);
  bool submits_async_calls(std::uint32_t syscall);
  StackId enter_in_catalog(std::uint32_t stack);

  Context& context_;
  Threads& threads_;
  std::array<std::uint32_t, 2> architectures_{};
  absl::flat_hash_map<std::uint32_t, bool> submitters_;  // by system call
  absl::flat_hash_map<std::uint32_t, StackFrame> frames_;
  absl::flat_hash_map<std::uint32_t, Definition> stacks_;
  absl::flat_hash_map<Tid, LastSamples> last_samples_;
  int logs_since_gap_ = 0;
  std::int64_t samples_ = 0;
  std::int64_t lost_ = 0;
};

}  // namespace iopro::link
