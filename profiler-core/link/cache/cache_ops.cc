#include "profiler-core/link/cache/cache_ops.h"

namespace iopro::link {

CacheOp CacheOps::begin(const Thread& thread, CacheType type, Target target, Range range) {
  return {next(last_id_),
          thread.call_id(),
          context_.now,
          kNone,
          type,
          thread.actor,
          target,
          range.from,
          range.size(),
          kNone,
          thread.call() != nullptr && thread.call()->traits.faults};
}

void CacheOps::write(const Thread& thread, const Frame& frame, CacheType type, Range range,
                     Nanos start, Nanos end) {
  if (range.empty()) return;
  CacheOp row = begin(thread, type, frame.target, range);
  row.start = start;
  row.end = end;
  if (type == CacheType::readahead) {
    readahead_.add(frame.object, row);
  } else {
    context_.sink.cache_op(row);
  }
}

Frame* CacheOps::asker(Thread& thread, Key inode) {
  return thread.innermost([&](const Frame& frame) {
    return frame.kind == FrameKind::cache && frame.arg != IOPRO_CACHE_FILL && frame.object == inode;
  });
}

void CacheOps::leave_fill(Thread& thread, const Frame& frame, Nanos end) {
  const Range range = frame.range();
  const Frame* its_asker = asker(thread, frame.object);
  Range missed = its_asker != nullptr ? range & asked_pages(*its_asker) : Range{};
  if (missed.empty()) {
    missed = {range.from, range.from};
  } else {
    readahead_.wasted(frame.object, missed);
    thread.absent.push_back({missed, frame.start, CacheType::miss});
  }
  write(thread, frame, CacheType::readahead, {range.from, missed.from}, frame.start, end);
  write(thread, frame, CacheType::readahead, {missed.to, range.to}, frame.start, end);
}

void CacheOps::found_locked(Thread& thread, Key inode, Range range) {
  const Frame* frame = asker(thread, inode);
  if (frame == nullptr || frame->arg == IOPRO_CACHE_WRITE) return;
  const auto own = std::span(thread.absent).subspan(frame->first_absent);
  // A read goes from front to back, so only its latest misses can hold these pages.
  for (const Absent& absent : own.last(std::min<std::size_t>(own.size(), 8))) {
    if (absent.range.overlaps(range)) return;
  }
  thread.absent.push_back({range & frame->range(), context_.now, CacheType::pending});
}

void CacheOps::leave_read(Thread& thread, const Frame& frame, Nanos end, Range got) {
  const auto own = std::span(thread.absent).subspan(frame.first_absent);
  // A miss comes before any wait for the same pages.
  std::ranges::sort(own, {},
                    [](const Absent& each) { return std::pair(each.range.from, each.type); });
  Bytes at = got.from;
  Bytes missed_to = 0;
  for (const Absent& absent : own) {
    write(thread, frame, CacheType::hit, Range{at, absent.range.from} & got, frame.start, end);
    if (absent.type == CacheType::miss || absent.range.from >= missed_to) {
      write(thread, frame, absent.type, absent.range, absent.since, end);
    }
    missed_to = std::max(missed_to, absent.range.to);
    at = std::max(at, absent.range.to);
  }
  write(thread, frame, CacheType::hit, {at, got.to}, frame.start, end);
  thread.absent.resize(frame.first_absent);
  if (!got.empty()) readahead_.used(frame.object, got.widened(context_.page_size));
}

// The pages that are mapped around a fault may never be read, or have been mapped before.
void CacheOps::leave_map(Thread& thread, const Frame& frame, Nanos end) {
  const Range mapped = end != kNone ? frame.range() : Range{};
  const Frame* around = thread.operation();
  if (around == nullptr || !around->is(FrameKind::fs, IOPRO_OP_FAULT)) {
    leave_read(thread, frame, end, mapped.size() <= context_.page_size ? mapped : Range{});
  } else {
    Fault& fault = thread.fault;
    if (std::tie(fault.inode, fault.offset) != std::tie(around->object, around->offset) ||
        fault.call != thread.call_id()) {
      fault = {thread.call_id(), around->object, around->offset};
    }
    if (thread.absent.size() > frame.first_absent) fault.page = Fault::Page::told;
    if (fault.page == Fault::Page::absent && mapped.overlaps(around->range())) {
      fault.page = Fault::Page::found;
    }
    leave_read(thread, frame, end, {});
  }
  if (!mapped.empty()) readahead_.used(frame.object, mapped.widened(context_.page_size));
}

void CacheOps::leave_fault(Thread& thread, const Frame& frame, Nanos end) {
  if (thread.fault.page != Fault::Page::found) return;
  thread.fault.page = Fault::Page::told;
  write(thread, frame, CacheType::hit, frame.range(), frame.start, end);
}

void CacheOps::leave(Thread& thread, const Frame& frame, Nanos end, Bytes copied) {
  if (frame.arg == IOPRO_CACHE_MAP) return leave_map(thread, frame, end);
  if (frame.arg == IOPRO_CACHE_REFAULT) {
    return write(thread, frame, CacheType::refault, frame.range(), frame.start, end);
  }
  Range got;
  if (frame.arg == IOPRO_CACHE_FILL) {
    leave_fill(thread, frame, end);
    return;
  }
  if (frame.arg == IOPRO_CACHE_WRITE) {
    write(thread, frame, CacheType::dirty, frame.dirtied, frame.start, end);
  } else if (frame.arg == IOPRO_CACHE_READ && copied != kNone && frame.offset != kNone) {
    got = Range::of(frame.offset, copied);
  }
  leave_read(thread, frame, end, got);
}

void CacheOps::dirtied(Thread& thread, Key inode, Target target, Range range) {
  Frame* frame = asker(thread, inode);
  if (frame != nullptr && frame->arg == IOPRO_CACHE_WRITE) {
    if (frame->dirtied.to != range.from) {
      write(thread, *frame, CacheType::dirty, frame->dirtied, frame->start, context_.now);
      frame->dirtied.from = range.from;
    }
    frame->dirtied.to = range.to;
    return;
  }
  CacheOp row = begin(thread, CacheType::dirty, target, range);
  row.end = row.start;
  context_.sink.cache_op(row);
}

}  // namespace iopro::link
