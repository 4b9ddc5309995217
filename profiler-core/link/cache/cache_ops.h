// Tells hits from misses and readahead, by the range that the caller asked for.
#pragma once

#include "profiler-core/link/cache/readahead.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class CacheOps {
 public:
  CacheOps(Context& context, Readahead& readahead) : context_(context), readahead_(readahead) {}

  // `frame` has just been closed. A read says how much it `copied`.
  void leave(Thread& thread, const Frame& frame, Nanos end, Bytes copied);
  // The file system's frame around a fault has just been closed.
  void leave_fault(Thread& thread, const Frame& frame, Nanos end);
  // The thread has to wait for pages that are being read.
  void found_locked(Thread& thread, Key inode, Range range);
  void dirtied(Thread& thread, Key inode, Target target, Range range);
  // A row that begins now.
  CacheOp begin(const Thread& thread, CacheType type, Target target, Range range);

  // The frame that asks for pages of `inode`, or null.
  static Frame* asker(Thread& thread, Key inode);
  Range asked_pages(const Frame& asker) const { return asker.range().widened(context_.page_size); }

 private:
  void write(const Thread& thread, const Frame& frame, CacheType type, Range range, Nanos start,
             Nanos end);
  void leave_fill(Thread& thread, const Frame& frame, Nanos end);
  void leave_map(Thread& thread, const Frame& frame, Nanos end);
  void leave_read(Thread& thread, const Frame& frame, Nanos end, Range got);

  Context& context_;
  Readahead& readahead_;
  OpId last_id_{};
};

}  // namespace iopro::link
