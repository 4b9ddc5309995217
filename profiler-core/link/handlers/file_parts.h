// Finds the owners of the file data that goes into a bio, and appends their slices to it.
#pragma once

#include "profiler-core/link/block/bios.h"
#include "profiler-core/link/cache/cache_ops.h"
#include "profiler-core/link/cache/dirty_data.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class FileParts {
 public:
  FileParts(Files& files, Attribution& attribution, DirtyData& dirty, CacheOps& cache_ops)
      : files_(files), attribution_(attribution), dirty_(dirty), cache_ops_(cache_ops) {}

  void add(Thread& thread, const FilePart& part, LiveBio& bio);
  void add(Thread& thread, const PackedPart& part, LiveBio& bio);
  // Called for a submitted bio that holds the next bytes of the thread's direct read or write. The
  // kernel saves an event by not declaring such a part.
  void continue_direct_io(Thread& thread, LiveBio& bio);
  // Called when the kernel says that the extents under this write will be converted.
  void expect_conversion(const LiveBio& bio);

 private:
  void add_direct(Thread& thread, InodeKey inode, Target file, Range range, LiveBio& bio);
  void add_read(Thread& thread, InodeKey inode, Range range, LiveBio& bio);
  void add_writeback(Thread& thread, InodeKey inode, Range range, LiveBio& bio);

  Files& files_;
  Attribution& attribution_;
  DirtyData& dirty_;
  CacheOps& cache_ops_;
};

// The purpose of bytes that belong to no file. The kernel's own work may say what they are.
Purpose purpose_of_kernel_work(const Thread& thread);

}  // namespace iopro::link
