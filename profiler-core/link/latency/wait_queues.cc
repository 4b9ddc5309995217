#include "profiler-core/link/latency/wait_queues.h"

namespace iopro::link {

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
  waiter->start = context_.now;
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

void WaitQueues::begin_completion(std::span<const IoSpan> spans, std::span<const Slice> slices) {
  ++completion_;
  spans_ = spans;
  slices_ = slices;
}

void WaitQueues::total_by_process() {
  totalled_completion_ = completion_;
  all_bytes_ = owned_bytes_ = 0;
  any_owned_ = false;
  by_process_.resize(context_.catalog.processes.count() + 1);
  for (const Slice& slice : slices_) {
    all_bytes_ += slice.bytes;
    if (slice.charge.actor == ActorId::none) continue;
    owned_bytes_ += slice.bytes;
    any_owned_ = true;
    ProcessBytes& total = by_process_[raw(context_.catalog.actors[slice.charge.actor].process)];
    if (total.completion != completion_) total = {completion_, 0};
    total.bytes += slice.bytes;
  }
}

float WaitQueues::others_fraction(ProcessId process) {
  if (totalled_completion_ != completion_) total_by_process();
  const ProcessBytes& own = by_process_[raw(process)];
  const bool takes_part = own.completion == completion_;
  // A flush has no bytes. It counts as others' I/O only if it serves none of the process's calls.
  if (all_bytes_ == 0) return !takes_part && any_owned_ ? 1 : 0;
  const Bytes others = owned_bytes_ - (takes_part ? own.bytes : 0);
  return static_cast<float>(others) / static_cast<float>(all_bytes_);
}

void WaitQueues::notify(const WaitChannel& channel) {
  if (waiters_by_kind_[raw(channel.kind)] == 0) return;
  for (Waiter* waiter : queue_of(channel)) {
    if (waiter->last_completion == completion_ || !waiter->channel->range.overlaps(channel.range))
      continue;
    waiter->last_completion = completion_;
    if (waiter->process != ProcessId::none) {
      const float others = others_fraction(waiter->process);
      for (const IoSpan& span : spans_) {
        if (span.end >= waiter->start) waiter->spans.emplace_back(span).others = others;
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

}  // namespace iopro::link
