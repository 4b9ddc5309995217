// Marks the call that fired the recorder's trigger. If the ring buffer has overwritten the start of
// that call, its row is rebuilt from the summary in the SLOW_CALL event.
#pragma once

#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/calls.h"
#include "profiler-core/link/tasks/threads.h"

namespace iopro::link {

class SlowCalls {
 public:
  SlowCalls(Context& context, Threads& threads, Files& files, Calls& calls, Accountant& accountant)
      : context_(context),
        threads_(threads),
        files_(files),
        calls_(calls),
        accountant_(accountant) {}

  // The kernel writes the event just before the call ends, and repeats it at the end of the log.
  void fired(const Event& event);

 private:
  LiveCall* find_live(const Thread& thread, AsyncKey async);
  Target target_of(const Thread& thread, FileKey file);
  void restate(const Thread& thread, const iopro_slow_call& slow);

  Context& context_;
  Threads& threads_;
  Files& files_;
  Calls& calls_;
  Accountant& accountant_;
  bool awaits_repeat_ = false;
};

}  // namespace iopro::link
