#include "profiler-core/link/latency/wait_queues.h"

namespace iopro::link {
namespace {

// Why others' I/O holds up those who wait on this kind of channel.
DelayReason reason_of(WaitChannel::Kind kind) {
  switch (kind) {
    case WaitChannel::Kind::journal:
      return DelayReason::commit;
    case WaitChannel::Kind::pages:
    case WaitChannel::Kind::direct_io:
    case WaitChannel::Kind::volume:
      return DelayReason::lock;
    default:
      return DelayReason::queue;
  }
}

}  // namespace

Layer layer_of_wait(WaitKind kind, Layer enclosing) {
  switch (kind) {
    case WaitKind::idle:
      return Layer::syscall;
    case WaitKind::inode_lock:
    case WaitKind::frozen_fs:
      return Layer::vfs;
    case WaitKind::gc:
    case WaitKind::flush:
    case WaitKind::daemon:
      return Layer::fs;
    case WaitKind::folio_lock:
    case WaitKind::folio_writeback:
    case WaitKind::throttle:
    case WaitKind::flusher:
      return Layer::cache;
    case WaitKind::commit:
    case WaitKind::transaction:
    case WaitKind::fast_commit:
    case WaitKind::log_force:
    case WaitKind::checkpoint:
    case WaitKind::journal_space:
      return Layer::journal;
    case WaitKind::buffer:
    case WaitKind::direct_drain:
    case WaitKind::direct:
      return enclosing;
    default:
      return Layer::block;
  }
}

void Waiter::clear() { *this = blank<Waiter>; }

WaiterRef WaitQueues::make_waiter(WaitKind kind, Layer layer) {
  WaiterRef waiter = pool_.make();
  waiter->kind = kind;
  waiter->start = waiter->blamed_until = context_.now;
  waiter->layer = layer;
  return waiter;
}

void WaitQueues::add(Waiter& waiter) {
  if (!waiter.channel) return;
  queues_[{waiter.channel->kind, waiter.channel->id}].push_back(&waiter);
  ++waiters_by_kind_[raw(waiter.channel->kind)];
}

void WaitQueues::remove(Waiter& waiter) {
  if (!waiter.channel) return;
  const auto at = queues_.find({waiter.channel->kind, waiter.channel->id});
  Queue& queue = at->second;
  queue.erase(std::ranges::find(queue, &waiter));
  if (queue.empty()) queues_.erase(at);
  --waiters_by_kind_[raw(waiter.channel->kind)];
  waiter.channel.reset();
}

std::span<Waiter* const> WaitQueues::queue_of(const WaitChannel& channel) const {
  const auto at = queues_.find({channel.kind, channel.id});
  if (at == queues_.end()) return {};
  return at->second;
}

void WaitQueues::begin_completion(std::span<const IoSpan> spans, const Passage* passage) {
  ++completion_;
  spans_ = spans;
  passage_ = passage;
}

void WaitQueues::notify(const WaitChannel& channel) {
  if (waiters_by_kind_[raw(channel.kind)] == 0) return;
  for (Waiter* waiter : queue_of(channel)) {
    if (waiter->last_completion == completion_ || !waiter->channel->range.overlaps(channel.range))
      continue;
    waiter->last_completion = completion_;
    if (waiter->in_call) {
      for (const IoSpan& span : spans_) {
        if (span.end >= waiter->start) waiter->spans.push_back(span);
      }
      // Each moment of a wait is judged by the I/O that is the next to end.
      if (passage_ != nullptr && waiter->kind != WaitKind::submitted) {
        passage_->blame(std::exchange(waiter->blamed_until, context_.now), context_.now,
                        waiter->victim, reason_of(channel.kind), waiter->blame);
      }
    }
    if (waiter->relay) notify(*waiter->relay);
  }
}

void WaitQueues::pages_released(InodeKey inode, Range range) {
  for (Waiter* waiter : queue_of(WaitChannel::pages(inode))) {
    if (!waiter->channel->range.overlaps(range)) continue;
    waiter->layer = Layer::fs;
    waiter->ready = context_.now;
  }
}

void WaitQueues::commit_ended(DeviceKey journal, CommitId commit) {
  for (Waiter* waiter : queue_of(WaitChannel::journal(journal))) {
    if (waiter->commit == commit) waiter->ready = context_.now;
  }
}

void WaitQueues::keep(IdsInUse& ids) const {
  pool_.visit([&](const Waiter& waiter) {
    ids.keep(waiter.victim);
    waiter.blame.keep(ids);
  });
}

}  // namespace iopro::link
