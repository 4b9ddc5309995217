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

void Waiter::clear() {
  commit = CommitId::none;
  inode = InodeKey::none;
  disk = DeviceId::none;
  in_call = false;
  victim = ActorId::none;
  channel.reset();
  relay.reset();
  spans.clear();
  ready = kNone;
  last_completion = 0;
  blame.clear();
}

WaiterRef WaitQueues::make_waiter(WaitKind kind, Layer layer) {
  WaiterRef waiter = pool_.make();
  waiter->kind = kind;
  waiter->start = waiter->blamed_until = context_.now;
  waiter->layer = layer;
  return waiter;
}

void WaitQueues::add(Waiter& waiter) {
  if (!waiter.channel) return;
  waiter.previous = nullptr;
  waiter.next = std::exchange(queues_.find_or_add(queue_name(*waiter.channel)), &waiter);
  if (waiter.next != nullptr) waiter.next->previous = &waiter;
  ++waiters_by_kind_[raw(waiter.channel->kind)];
}

void WaitQueues::remove(Waiter& waiter) {
  if (!waiter.channel) return;
  if (waiter.next != nullptr) waiter.next->previous = waiter.previous;
  if (waiter.previous != nullptr) {
    waiter.previous->next = waiter.next;
  } else if (waiter.next != nullptr) {
    queues_.find_or_add(queue_name(*waiter.channel)) = waiter.next;
  } else {
    queues_.take(queue_name(*waiter.channel));
  }
  --waiters_by_kind_[raw(waiter.channel->kind)];
  waiter.channel.reset();
}

void WaitQueues::begin_completion(std::span<const IoSpan> spans, const Passage* passage) {
  ++completion_;
  spans_ = spans;
  passage_ = passage;
}

void WaitQueues::notify_queue(const WaitChannel& channel) {
  for (Waiter* waiter = first_on(channel); waiter != nullptr; waiter = waiter->next) {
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
  for (Waiter* waiter = first_on(WaitChannel::pages(inode)); waiter != nullptr;
       waiter = waiter->next) {
    if (!waiter->channel->range.overlaps(range)) continue;
    waiter->layer = Layer::fs;
    waiter->ready = context_.now;
  }
}

void WaitQueues::commit_ended(DeviceKey journal, CommitId commit) {
  for (Waiter* waiter = first_on(WaitChannel::journal(journal)); waiter != nullptr;
       waiter = waiter->next) {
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
