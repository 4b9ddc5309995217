#include "profiler-core/link/culprits/culprits.h"

namespace iopro::link {

void Culprits::begin_wait(const WaitEvent& wait, Waiter& waiter) {
  if (wait.kind == WaitKind::inode_lock) {
    waiter.inode = wait.inode;
    locks.begin_wait(wait.inode);
  } else if (wait.kind == WaitKind::tag) {
    waiter.disk = block_.disk_of(wait.device);
  } else if (wait.kind == WaitKind::throttle) {
    dirtiers_.begin_wait();
  }
}

// If no I/O explains the wait, another thread was in the way, and the log does not say which.
void Culprits::blame_nobody(Waiter& waiter, DelayReason reason) const {
  const Nanos time = context_.now - waiter.start;
  if (waiter.spans.empty() && waiter.blame.total() == 0 && time >= kShortestUnexplainedDelay &&
      !context_.lacks(Layer::block)) {
    waiter.blame.add({.reason = reason}, time);
  }
}

// ext4's writeback submits bios from inside a transaction, whose commit cannot go on until it has
// left. So what holds up the writeback also holds up those who wait for that commit.
void Culprits::pass_on_to_commit(Thread& thread) {
  const Frame* writeback =
      thread.innermost([](const Frame& frame) { return frame.is_fs(IOPRO_OP_WRITEPAGES); });
  if (writeback == nullptr || !thread.block_wait) return;
  const auto commit = jbd2_.closing(context_.catalog.files[writeback->target.file].device);
  if (!commit) return;
  const Passage passage{.start = commit->since,
                        .queued = *thread.block_wait,
                        .served = &block_.requests.served_by(thread.last_bio.device),
                        .served_until = context_.now};
  wait_queues_.begin_completion({}, &passage);
  wait_queues_.notify(WaitChannel::journal(commit->journal));
}

void Culprits::end_wait(Thread& thread, Waiter& waiter, Nanos end) {
  switch (waiter.kind) {
    case WaitKind::inode_lock:
      return locks.end_wait(thread, waiter, end != kNone);
    case WaitKind::tag:
    case WaitKind::qos:
    case WaitKind::frozen_queue:
      held_bios.end_wait(thread, waiter);
      if (end != kNone) pass_on_to_commit(thread);
      return;
    case WaitKind::throttle:
      return dirtiers_.end_wait(context_.now - waiter.start, waiter.blame);
    case WaitKind::folio_lock:
    case WaitKind::buffer:
      // The pages that a FUSE daemon releases had no holder but the daemon.
      if (waiter.ready == kNone) blame_nobody(waiter, DelayReason::lock);
      return;
    case WaitKind::transaction:
    case WaitKind::journal_space:
      return blame_nobody(waiter, DelayReason::commit);
    default:
      return;
  }
}

}  // namespace iopro::link
