// Finds the culprits of the waits that are not for some I/O: for a lock, a tag or clean pages.
#pragma once

#include "profiler-core/link/culprits/dirtiers.h"
#include "profiler-core/link/culprits/held_bios.h"
#include "profiler-core/link/culprits/inode_locks.h"
#include "profiler-core/link/fs/jbd2.h"

namespace iopro::link {

class Culprits {
 public:
  Culprits(Context& context, Files& files, Threads& threads, DirtyData& dirty, BlockLayer& block,
           WaitQueues& wait_queues, Jbd2& jbd2)
      : locks(context, files, threads),
        held_bios(context, threads, block),
        context_(context),
        block_(block),
        wait_queues_(wait_queues),
        jbd2_(jbd2),
        dirtiers_(dirty, block.bios) {}

  // Both must be called for every wait. `end` is kNone if it was abandoned.
  void begin_wait(const WaitEvent& wait, Waiter& waiter);
  void end_wait(Thread& thread, Waiter& waiter, Nanos end);
  void clear() { dirtiers_.clear(); }
  void keep(IdsInUse& ids) const {
    locks.keep(ids);
    dirtiers_.keep(ids);
  }

  InodeLocks locks;
  HeldBios held_bios;

 private:
  void pass_on_to_commit(Thread& thread);
  void blame_nobody(Waiter& waiter, DelayReason reason) const;

  Context& context_;
  BlockLayer& block_;
  WaitQueues& wait_queues_;
  Jbd2& jbd2_;
  Dirtiers dirtiers_;
};

}  // namespace iopro::link
