// Opens and closes the frames of threads: calls, operations, work for others and waits.
#pragma once

#include "profiler-core/link/cache/cache_ops.h"
#include "profiler-core/link/handlers/work_frames.h"
#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/attribution.h"
#include "profiler-core/link/tasks/calls.h"

namespace iopro::link {

class Frames {
 public:
  Frames(Context& context, Paths& paths, Files& files, Renames& renames, Calls& calls,
         Accountant& accountant, CacheOps& cache_ops, Roles& roles)
      : context_(context),
        paths_(paths),
        files_(files),
        renames_(renames),
        calls_(calls),
        accountant_(accountant),
        cache_ops_(cache_ops),
        roles_(roles) {}

  // The kernel says how many frames the thread has open, which shows any that the log lacks.
  void check_depth(Thread& thread, std::uint8_t depth);

  void call(Thread& thread, const iopro_call& facts);
  void enter(Thread& thread, FrameKind kind, std::uint8_t arg, const iopro_enter& facts);
  void enter_same(Thread& thread, FrameKind kind, std::uint8_t arg);
  void work(Thread& thread, std::uint8_t kind, const iopro_range& facts);
  void wait(Thread& thread, WaitKind kind, const iopro_range& facts);
  void subject(Thread& thread, std::uint8_t role, const iopro_subject& facts);
  void append(Thread& thread, Bytes offset);
  // The operation that has just begun reaches persistent memory there.
  static void locate(Thread& thread, Bytes address);

  void leave(Thread& thread, unsigned count, Bytes copied = kNone);
  void leave_call(Thread& thread, std::int64_t result);
  // Their ends will never be seen.
  void abandon(Thread& thread);

  void submit(Thread& thread);
  // The thread has gone into the block layer or a driver, or with nothing, come back.
  void descend(Thread& thread, Layer layer) {
    if (thread.below == layer) return;
    accountant_.ran(thread, context_.now);
    thread.below = layer;
  }

 private:
  void edge(Thread& thread);
  Frame& push(Thread& thread, FrameKind kind, std::uint8_t arg, Layer layer);
  void begin_operation(Thread& thread, Frame& frame);
  void note_lower(Thread& thread, const Frame& frame);
  Target target(Thread& thread, const iopro_subject& subject);
  void write_operation(Thread& thread, const Frame& frame, Nanos end);
  void pop(Thread& thread, Nanos end, Bytes copied);

  Context& context_;
  Paths& paths_;
  Files& files_;
  Renames& renames_;
  Calls& calls_;
  Accountant& accountant_;
  CacheOps& cache_ops_;
  Roles& roles_;
  OpId last_vfs_id_{};
};

}  // namespace iopro::link
