#include "profiler-core/link/latency/wait_queues.h"

namespace iopro::link {

Layer layer_of_wait(WaitKind kind, Layer around) {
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
      return around;
    default:
      return Layer::block;
  }
}

void Waiter::clear() { *this = blank<Waiter>; }

void Waiters::enlist(Waiter& waiter) {
  if (!waiter.topic) return;
  by_topic_[{waiter.topic->kind, waiter.topic->id}].push_back(&waiter);
  ++counts_[waiter.topic->kind];
}

void Waiters::withdraw(Waiter& waiter) {
  if (!waiter.topic) return;
  const auto at = by_topic_.find({waiter.topic->kind, waiter.topic->id});
  auto& list = at->second;
  list.erase(std::ranges::find(list, &waiter));
  if (list.empty()) by_topic_.erase(at);
  --counts_[waiter.topic->kind];
  waiter.topic.reset();
}

void Waiters::begin_offer(std::span<const Stage> stages, std::span<const Piece> pieces) {
  ++offer_;
  stages_ = stages;
  pieces_ = pieces;
}

void Waiters::total_by_process() {
  totalled_offer_ = offer_;
  all_bytes_ = named_bytes_ = 0;
  any_named_ = false;
  totals_.resize(context_.catalog.processes.count() + 1);
  for (const Piece& piece : pieces_) {
    all_bytes_ += piece.bytes;
    if (piece.charge.actor == ActorId::none) continue;
    named_bytes_ += piece.bytes;
    any_named_ = true;
    Total& total = totals_[raw(context_.catalog.actors[piece.charge.actor].process)];
    if (total.offer != offer_) total = {offer_, 0};
    total.bytes += piece.bytes;
  }
}

float Waiters::others_part(ProcessId process) {
  if (totalled_offer_ != offer_) total_by_process();
  const Total& own = totals_[raw(process)];
  const bool served = own.offer == offer_;
  // A flush is others' only if it serves none of the process's calls.
  if (all_bytes_ == 0) return !served && any_named_ ? 1 : 0;
  const Bytes others = named_bytes_ - (served ? own.bytes : 0);
  return static_cast<float>(others) / static_cast<float>(all_bytes_);
}

void Waiters::offer(const Topic& topic) {
  if (counts_[topic.kind] == 0) return;
  const auto at = by_topic_.find({topic.kind, topic.id});
  if (at == by_topic_.end()) return;
  for (Waiter* waiter : at->second) {
    if (waiter->last_offer == offer_ || !waiter->topic->range.overlaps(topic.range)) continue;
    waiter->last_offer = offer_;
    if (waiter->process != ProcessId::none) {
      const float others = others_part(waiter->process);
      for (const Stage& stage : stages_) {
        if (stage.end >= waiter->start) waiter->stages.emplace_back(stage).others = others;
      }
    }
    if (waiter->relay) offer(*waiter->relay);
  }
}

void Waiters::converted(Key inode, Range range) {
  const auto at = by_topic_.find({Topic::pages, inode});
  if (at == by_topic_.end()) return;
  for (Waiter* waiter : at->second) {
    if (!waiter->topic->range.overlaps(range)) continue;
    waiter->layer = Layer::fs;
    waiter->ready = context_.now;
  }
}

void Waiters::committed(Key journal, CommitId commit) {
  const auto at = by_topic_.find({Topic::journal, journal});
  if (at == by_topic_.end()) return;
  for (Waiter* waiter : at->second) {
    if (waiter->commit == commit) waiter->ready = context_.now;
  }
}

}  // namespace iopro::link
