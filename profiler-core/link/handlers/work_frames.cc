#include "profiler-core/link/handlers/work_frames.h"

namespace iopro::link {
namespace {

iopro_transaction transaction_of(Key journal, std::uint64_t number) {
  return {journal, static_cast<std::uint32_t>(number)};
}

iopro_item item_of(const iopro_range& facts) {
  return {facts.object, static_cast<Key>(facts.size), facts.offset, 0};
}

}  // namespace

const Frame* Roles::journal_work(const Thread& thread) {
  return thread.innermost_work([](int kind) {
    return (kind >= IOPRO_WORK_COMMIT && kind <= IOPRO_WORK_CHECKPOINT) ||
           (kind >= IOPRO_WORK_LOG && kind <= IOPRO_WORK_COLLECT);
  });
}

Work Roles::begin_work(Thread& thread, std::uint8_t kind, const iopro_range& facts, Layer& layer) {
  Work work{.source = --last_source_};
  const Range range = Range::of(facts.offset, facts.size);
  switch (kind) {
    case IOPRO_WORK_ALLOCATE:
    case IOPRO_WORK_ALLOCATE_UNWRITTEN:
      work.owners = dirty_.allocate(facts.object, range, kind == IOPRO_WORK_ALLOCATE_UNWRITTEN);
      break;
    case IOPRO_WORK_CONVERT:
      work.owners = dirty_.convert(facts.object, range);
      break;
    case IOPRO_WORK_REQUEST:
      if (const LiveRequest* request = requests_.find(facts.object)) {
        request->append_pieces(work.pieces);
        work.request = facts.object;
      }
      for (const Piece& piece : work.pieces) {
        if (piece.overwritten == Overwritten::none) work.owners.push_back(piece.charge);
      }
      keep_distinct(work.owners);
      if (work.owners.empty()) work.owners.emplace_back();
      break;
    case IOPRO_WORK_COMMIT:
      journals_.begin(transaction_of(facts.object, facts.offset));
      layer = Layer::journal;
      break;
    case IOPRO_WORK_FAST_COMMIT:
      journals_.begin_fast(transaction_of(facts.object, facts.offset), blame_.owners(thread));
      layer = Layer::journal;
      break;
    case IOPRO_WORK_CHECKPOINT:
    case IOPRO_WORK_LOG:
      layer = Layer::journal;
      break;
    case IOPRO_WORK_WHOLE_CHECKPOINT:
      if (blame_.owners(thread).charges.front().via == Via::kernel) {
        work.owners = checkpoints_.askers(facts.object);
      }
      layer = Layer::journal;
      break;
    case IOPRO_WORK_COLLECT: {
      const Charge collector = blame_.owners(thread).charges.front();
      work.owners.push_back({.call = collector.call, .actor = collector.actor, .via = Via::gc});
      break;
    }
    case IOPRO_WORK_FLUSH:
      work.owners = items_.take_flush(facts.object);
      break;
    case IOPRO_WORK_ITEM:
      work.owners = items_.take(item_of(facts));
      break;
    case IOPRO_WORK_ITEM_AHEAD:
      work.owners = items_.changers(item_of(facts));
      break;
    case IOPRO_WORK_REPACK: {
      // A symlink's page is an item, and not file data.
      const iopro_item page{.inode = facts.object};
      work.owners = items_.has(page) ? items_.take(page) : dirty_.repack(facts.object, range);
      break;
    }
    case IOPRO_WORK_KERNEL:
      work.owners.push_back({.actor = thread.actor, .via = Via::kernel});
      break;
    default:  // for a call that the log lacks, or of a kind from a newer kernel
      work.owners.emplace_back();
  }
  return work;
}

void Roles::end_work(const Frame& frame) {
  if (frame.arg == IOPRO_WORK_CONVERT) waiters_.converted(frame.object, frame.range());
  if (frame.arg == IOPRO_WORK_COMMIT) journals_.end(transaction_of(frame.object, frame.offset));
  if (frame.arg == IOPRO_WORK_FAST_COMMIT) journals_.end_fast(frame.object);
  if (frame.arg == IOPRO_WORK_WHOLE_CHECKPOINT) checkpoints_.end(frame.object, 0);
}

std::optional<Topic> Roles::topic_of(Thread& thread, Waiter& waiter, const iopro_range& facts) {
  const Range range = Range::of(facts.offset, facts.size);
  switch (waiter.kind) {
    case WaitKind::folio_lock:
    case WaitKind::folio_writeback:
      return Topic{Topic::pages, facts.object, range};
    case WaitKind::buffer:
      return Topic{Topic::volume, raw(devices_[facts.object]), range};
    case WaitKind::commit:
    case WaitKind::transaction:
      // A transaction that is merely in the way does not serve the waiter.
      waiter.commit =
          journals_.await(transaction_of(facts.object, facts.offset),
                          waiter.kind == WaitKind::commit ? blame_.owners(thread) : Owners{});
      return Topic{Topic::journal, facts.object};
    case WaitKind::fast_commit:
      journals_.await_fast(facts.object, blame_.owners(thread));
      return Topic{Topic::journal, facts.object};
    case WaitKind::log_force:
    case WaitKind::checkpoint:
      checkpoints_.await(facts.object, static_cast<std::uint32_t>(facts.offset), waiter, thread,
                         facts.size != 0 ? blame_.owners(thread) : Owners{});
      return Topic{Topic::journal, facts.object};
    case WaitKind::journal_space:
    case WaitKind::gc:
      return Topic{Topic::journal, facts.object};
    case WaitKind::flush:
      return Topic{Topic::merged_flush, facts.object};
    case WaitKind::daemon:
      return Topic{Topic::handoff, facts.object};
    case WaitKind::direct_drain:
      return Topic{Topic::direct_io, facts.object};
    case WaitKind::flusher:
      return Topic{Topic::flusher, raw(devices_[facts.object])};
    case WaitKind::bio:
      if (const BioRef bio = bios_.find(facts.object); bio && bio->submitted()) {
        return Topic{Topic::bio, raw(bio->row.id)};
      }
      return std::nullopt;
    case WaitKind::request:
      if (const LiveRequest* request = requests_.find_if_live(facts.object)) {
        return Topic{Topic::request, raw(request->row.id)};
      }
      return std::nullopt;
    case WaitKind::direct:
      return Topic{Topic::call, raw(thread.call_id())};
    default:
      return std::nullopt;
  }
}

WaiterRef Roles::begin_wait(Thread& thread, WaitKind kind, const iopro_range& facts) {
  WaiterRef waiter = waiters_.make();
  waiter->kind = kind;
  waiter->start = context_.now;
  waiter->layer =
      layer_of_wait(kind, thread.frames.empty() ? Layer::fs : thread.frames.back().layer);
  waiter->topic = topic_of(thread, *waiter, facts);
  if (const LiveCall* call = thread.call()) waiter->process = call->process;
  if (const Frame* work = journal_work(thread)) waiter->relay = {Topic::journal, work->object};
  if (thread.calls.empty() && !waiter->relay) waiter->topic.reset();
  waiters_.enlist(*waiter);
  return waiter;
}

void Roles::end_wait(Thread& thread, Waiter& waiter, Nanos end) {
  waiters_.withdraw(waiter);
  if (waiter.kind == WaitKind::log_force || waiter.kind == WaitKind::checkpoint) {
    checkpoints_.withdraw(waiter);
  }
  if (handoffs_.any()) handoffs_.waited(thread, waiter);
  for (const CallRef& call : thread.calls) {
    if (end != kNone) {
      accountant_.waited(*call, waiter);
    } else {
      context_.sink.wait({call->row.id, waiter.start, kNone, waiter.kind, {}, waiter.commit});
    }
  }
  thread.below = kInItsFrame;
  thread.last_edge = context_.now;
}

}  // namespace iopro::link
