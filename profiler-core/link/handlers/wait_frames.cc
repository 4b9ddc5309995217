#include "profiler-core/link/handlers/wait_frames.h"

namespace iopro::link {
namespace {

const WaitEvent& as_part_of_work(const Thread& thread, const WaitEvent& wait) {
  const bool for_own_io = wait.kind == WaitKind::buffer || wait.kind == WaitKind::bio;
  const Work* work = for_own_io ? thread.journal_work() : nullptr;
  return work != nullptr && work->io_wait ? *work->io_wait : wait;
}

}  // namespace

void WaitFrames::choose_channel(Thread& thread, const WaitEvent& wait, Waiter& waiter) {
  switch (wait.kind) {
    case WaitKind::direct:
      waiter.channel = WaitChannel::call(thread.call_id());
      break;
    case WaitKind::folio_lock:
    case WaitKind::folio_writeback:
      waiter.channel = WaitChannel::pages(wait.inode, wait.range);
      break;
    case WaitKind::direct_drain:
      waiter.channel = WaitChannel::direct_io(wait.inode);
      break;
    default:
      waiter.channel = block_.channel_of(wait);
      if (!waiter.channel) file_systems_.begin_wait(thread, wait, waiter);
  }
}

WaiterRef WaitFrames::begin(Thread& thread, const WaitEvent& event) {
  const WaitEvent& wait = thread.works.empty() ? event : as_part_of_work(thread, event);
  if (wait.kind == WaitKind::folio_lock) cache_ops_.found_locked(thread, wait.inode, wait.range);
  for (const CallRef& call : thread.calls) calls_.end_async_io(*call);
  WaiterRef waiter =
      wait_queues_.make_waiter(wait.kind, layer_of_wait(wait.kind, thread.frame_layer()));
  choose_channel(thread, wait, *waiter);
  if (!context_.tracks_latency) {
    waiter->channel.reset();
    return waiter;
  }
  culprits_.begin_wait(wait, *waiter);
  if (const LiveCall* call = thread.call()) {
    waiter->in_call = true;
    waiter->victim = call->row.actor;
  }
  if (const Work* work = thread.journal_work()) waiter->relay = WaitChannel::journal(work->journal);
  // The wait of a kernel thread matters only if it holds up a commit.
  if (thread.calls.empty() && !waiter->relay) waiter->channel.reset();
  wait_queues_.add(*waiter);
  return waiter;
}

void WaitFrames::end(Thread& thread, Waiter& waiter, Nanos end) {
  wait_queues_.remove(waiter);
  file_systems_.end_wait(thread, waiter);
  if (!context_.tracks_latency) return;
  culprits_.end_wait(thread, waiter, end);
  calls_.account_wait(thread, waiter, end);
}

}  // namespace iopro::link
