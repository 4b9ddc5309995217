// The call that fired the recorder's trigger. It gets a row even if a ring has overwritten its
// start.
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

  void fired(const Event& event);

 private:
  LiveCall* find_live(const Thread& thread, const iopro_slow_call& facts);
  Target target_of(const Thread& thread, iopro_subject subject);
  void restate(const Thread& thread, const iopro_slow_call& facts);

  Context& context_;
  Threads& threads_;
  Files& files_;
  Calls& calls_;
  Accountant& accountant_;
  bool awaits_repeat_ = false;
};

}  // namespace iopro::link
