// Puts a thread that blocks on the channel of what it waits for, and accounts the wait when it
// ends.
#pragma once

#include "profiler-core/link/block/block_layer.h"
#include "profiler-core/link/cache/cache_ops.h"
#include "profiler-core/link/culprits/culprits.h"
#include "profiler-core/link/fs/file_systems.h"
#include "profiler-core/link/tasks/calls.h"

namespace iopro::link {

class WaitFrames {
 public:
  WaitFrames(Context& context, WaitQueues& wait_queues, Calls& calls, CacheOps& cache_ops,
             BlockLayer& block, FileSystems& file_systems, Culprits& culprits)
      : context_(context),
        wait_queues_(wait_queues),
        calls_(calls),
        cache_ops_(cache_ops),
        block_(block),
        file_systems_(file_systems),
        culprits_(culprits) {}

  // Called before the frame is pushed.
  WaiterRef begin(Thread& thread, const WaitEvent& event);
  // Called after the frame has been popped. `end` is kNone if it was abandoned.
  void end(Thread& thread, Waiter& waiter, Nanos end);

 private:
  void choose_channel(Thread& thread, const WaitEvent& wait, Waiter& waiter);

  Context& context_;
  WaitQueues& wait_queues_;
  Calls& calls_;
  CacheOps& cache_ops_;
  BlockLayer& block_;
  FileSystems& file_systems_;
  Culprits& culprits_;
};

}  // namespace iopro::link
