// Handles the frames of VFS, file system and page cache operations. It finds each one's file,
// writes its row, and learns from it what the enclosing call is about: its file, its range and its
// direction.
#pragma once

#include "profiler-core/link/cache/cache_ops.h"
#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/calls.h"

namespace iopro::link {

class Operations {
 public:
  Operations(Context& context, Files& files, Calls& calls, CacheOps& cache_ops)
      : context_(context), files_(files), calls_(calls), cache_ops_(cache_ops) {}

  // Called before the frame is pushed. An operation that creates a file gets a reserved one.
  Target target_of(Thread& thread, FrameKind kind, std::uint8_t op, const FileKey& file);
  // Called when the frame has been pushed and filled in.
  void begin(Thread& thread, Frame& frame);
  // Called after the frame has been popped. `end` is kNone if it was abandoned.
  void end(Thread& thread, const Frame& frame, Nanos end, Bytes copied);

  // Called when the kernel names a file of the thread's call outside any operation's start.
  void name_subject(Thread& thread, SubjectRole role, const FileKey& file);
  // Called when an O_APPEND write has learnt where it really goes.
  static void set_append_offset(Thread& thread, Bytes offset);
  // Called when the operation that has just begun reaches persistent memory at `address`.
  static void set_dax_address(Thread& thread, Bytes address);

 private:
  Target resolve(Thread& thread, const FileKey& file);
  [[gnu::noinline]] void note_lower_file(Thread& thread, const Frame& frame);
  [[gnu::noinline]] void write_row(Thread& thread, const Frame& frame, Nanos end);

  Context& context_;
  Files& files_;
  Calls& calls_;
  CacheOps& cache_ops_;
  OpId last_vfs_id_{};
};

}  // namespace iopro::link
