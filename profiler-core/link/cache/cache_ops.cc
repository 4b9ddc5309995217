#include "profiler-core/link/cache/cache_ops.h"

namespace iopro::link {

CacheOp CacheOps::begin_row(const Thread& thread, CacheType type, Target target, Range range) {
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

void CacheOps::write_row(const Thread& thread, const Frame& frame, CacheType type, Range range,
                         Nanos start, Nanos end) {
  if (range.empty() || !context_.writes_cache_ops) return;
  CacheOp row = begin_row(thread, type, frame.target, range);
  row.start = start;
  row.end = end;
  if (type == CacheType::readahead) {
    readahead_.add(frame.inode, row);
  } else {
    context_.sink.cache_op(row);
  }
}

Frame* CacheOps::access_to(Thread& thread, InodeKey inode) {
  return thread.innermost([&](const Frame& frame) {
    return frame.kind == FrameKind::cache && frame.op != IOPRO_CACHE_FILL && frame.inode == inode;
  });
}

// Of the pages being read in, those that the access asked for are a miss. The rest are readahead.
void CacheOps::leave_fill(Thread& thread, const Frame& frame, Nanos end) {
  const Range range = frame.range();
  const Frame* access = access_to(thread, frame.inode);
  Range missed = access != nullptr ? range & pages_of(*access) : Range{};
  if (missed.empty()) {
    missed = {range.from, range.from};
  } else {
    readahead_.wasted(frame.inode, missed);
    thread.absent_pages.push_back({missed, frame.start, CacheType::miss});
  }
  write_row(thread, frame, CacheType::readahead, {range.from, missed.from}, frame.start, end);
  write_row(thread, frame, CacheType::readahead, {missed.to, range.to}, frame.start, end);
}

void CacheOps::found_locked(Thread& thread, InodeKey inode, Range range) {
  const Frame* frame = access_to(thread, inode);
  if (frame == nullptr || frame->op == IOPRO_CACHE_WRITE) return;
  const auto own = std::span(thread.absent_pages).subspan(frame->first_absent);
  // A read goes from front to back, so only its latest misses can hold these pages.
  for (const AbsentPages& absent : own.last(std::min<std::size_t>(own.size(), 8))) {
    if (absent.range.overlaps(range)) return;
  }
  thread.absent_pages.push_back({range & frame->range(), context_.now, CacheType::pending});
}

// Whatever the read got and did not find absent was a hit.
void CacheOps::leave_read(Thread& thread, const Frame& frame, Nanos end, Range got) {
  const auto own = std::span(thread.absent_pages).subspan(frame.first_absent);
  // A miss comes before any wait for the same pages.
  std::ranges::sort(own, {},
                    [](const AbsentPages& each) { return std::pair(each.range.from, each.type); });
  Bytes at = got.from;
  Bytes missed_to = 0;
  for (const AbsentPages& absent : own) {
    write_row(thread, frame, CacheType::hit, Range{at, absent.range.from} & got, frame.start, end);
    if (absent.type == CacheType::miss || absent.range.from >= missed_to) {
      write_row(thread, frame, absent.type, absent.range, absent.since, end);
    }
    missed_to = std::max(missed_to, absent.range.to);
    at = std::max(at, absent.range.to);
  }
  write_row(thread, frame, CacheType::hit, {at, got.to}, frame.start, end);
  thread.absent_pages.resize(frame.first_absent);
  if (!got.empty()) readahead_.used(frame.inode, got.widened(context_.page_size));
}

// The pages that are mapped around a fault may never be read, or may have been mapped before. So
// only the page of the fault itself counts as a hit.
void CacheOps::leave_map(Thread& thread, const Frame& frame, Nanos end) {
  const Range mapped = end != kNone ? frame.range() : Range{};
  const Frame* enclosing = thread.operation();
  if (enclosing == nullptr || !enclosing->is_fs(IOPRO_OP_FAULT)) {
    leave_read(thread, frame, end, mapped.size() <= context_.page_size ? mapped : Range{});
  } else {
    FaultPage& fault = thread.fault;
    if (std::tie(fault.inode, fault.offset) != std::tie(enclosing->inode, enclosing->offset) ||
        fault.call != thread.call_id()) {
      fault = {thread.call_id(), enclosing->inode, enclosing->offset};
    }
    if (thread.absent_pages.size() > frame.first_absent) fault.state = FaultPage::State::counted;
    if (fault.state == FaultPage::State::not_found && mapped.overlaps(enclosing->range())) {
      fault.state = FaultPage::State::found;
    }
    leave_read(thread, frame, end, {});
  }
  if (!mapped.empty()) readahead_.used(frame.inode, mapped.widened(context_.page_size));
}

void CacheOps::leave_fault(Thread& thread, const Frame& frame, Nanos end) {
  if (thread.fault.state != FaultPage::State::found) return;
  thread.fault.state = FaultPage::State::counted;
  write_row(thread, frame, CacheType::hit, frame.range(), frame.start, end);
}

void CacheOps::leave(Thread& thread, const Frame& frame, Nanos end, Bytes copied) {
  if (frame.op == IOPRO_CACHE_MAP) return leave_map(thread, frame, end);
  if (frame.op == IOPRO_CACHE_REFAULT) {
    return write_row(thread, frame, CacheType::refault, frame.range(), frame.start, end);
  }
  Range got;
  if (frame.op == IOPRO_CACHE_FILL) {
    leave_fill(thread, frame, end);
    return;
  }
  if (frame.op == IOPRO_CACHE_WRITE) {
    write_row(thread, frame, CacheType::dirty, frame.dirtied, frame.start, end);
  } else if (frame.op == IOPRO_CACHE_READ && copied != kNone && frame.offset != kNone) {
    got = Range::of(frame.offset, copied);
  }
  leave_read(thread, frame, end, got);
}

void CacheOps::dirtied(Thread& thread, InodeKey inode, Target target, Range range) {
  Frame* frame = access_to(thread, inode);
  if (frame != nullptr && frame->op == IOPRO_CACHE_WRITE) {
    if (frame->dirtied.to != range.from) {
      write_row(thread, *frame, CacheType::dirty, frame->dirtied, frame->start, context_.now);
      frame->dirtied.from = range.from;
    }
    frame->dirtied.to = range.to;
    return;
  }
  CacheOp row = begin_row(thread, CacheType::dirty, target, range);
  row.end = row.start;
  context_.sink.cache_op(row);
}

}  // namespace iopro::link
