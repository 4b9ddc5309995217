// Writes the page cache's rows. The kernel records only what a call asked for and what was read
// from the disk, and this class tells hits, misses and readahead apart by comparing the two.
#pragma once

#include "profiler-core/link/cache/readahead.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class CacheOps {
 public:
  CacheOps(Context& context, Readahead& readahead) : context_(context), readahead_(readahead) {}

  // Called when a cache frame has been popped. `copied` is what a read returned, or else kNone.
  [[gnu::noinline]] void leave(Thread& thread, const Frame& frame, Nanos end, Bytes copied);
  // Called when the file system's frame around a fault has been popped.
  [[gnu::noinline]] void leave_fault(Thread& thread, const Frame& frame, Nanos end);
  // Called when the thread must wait for locked pages, which are then still being read.
  void found_locked(Thread& thread, InodeKey inode, Range range);
  void dirtied(Thread& thread, InodeKey inode, Target target, Range range);
  // Returns a new row that starts now, for the caller to finish.
  CacheOp begin_row(const Thread& thread, CacheType type, Target target, Range range);

  // Returns the read, write or fault that wants pages of `inode` now, or null.
  static Frame* access_to(Thread& thread, InodeKey inode);
  Range pages_of(const Frame& access) const { return access.range().widened(context_.page_size); }

 private:
  void write_row(const Thread& thread, const Frame& frame, CacheType type, Range range, Nanos start,
                 Nanos end);
  void leave_fill(Thread& thread, const Frame& frame, Nanos end);
  void leave_map(Thread& thread, const Frame& frame, Nanos end);
  void leave_read(Thread& thread, const Frame& frame, Nanos end, Range got);

  Context& context_;
  Readahead& readahead_;
  OpId last_id_{};
};

}  // namespace iopro::link
