// Pushes and pops the frames of threads, and keeps their stacks in step with the kernel's. What
// each kind of frame means is up to Calls, Operations, WorkFrames and WaitFrames.
#pragma once

#include "profiler-core/link/handlers/operations.h"
#include "profiler-core/link/handlers/wait_frames.h"
#include "profiler-core/link/handlers/work_frames.h"

namespace iopro::link {

class Frames {
 public:
  Frames(Context& context, Calls& calls, Operations& operations, WorkFrames& works,
         WaitFrames& waits, InodeLocks& locks)
      : context_(context),
        calls_(calls),
        operations_(operations),
        works_(works),
        waits_(waits),
        locks_(locks) {}

  // Called at a SWITCH, where the kernel says how many frames the thread has open. If that is not
  // how many it has here, they are abandoned and replaced by unknown ones.
  void check_depth(Thread& thread, std::uint8_t depth);

  void enter_call(Thread& thread, const CallEvent& event);
  void enter_operation(Thread& thread, FrameKind kind, std::uint8_t op,
                       const OperationEvent& event);
  // The operation has the file and range of the one around it.
  void enter_same_operation(Thread& thread, FrameKind kind, std::uint8_t op);
  void enter_work(Thread& thread, const WorkEvent& event);
  void enter_wait(Thread& thread, const WaitEvent& event);
  void name_subject(Thread& thread, SubjectRole role, const FileKey& file);

  // Pops `count` frames. If the first is a cache read, `copied` is its result.
  void leave(Thread& thread, unsigned count, Bytes copied = kNone);
  // Pops the innermost system call, with all frames inside it.
  void leave_call(Thread& thread, std::int64_t result);
  // Pops all frames, whose ends will never be seen.
  [[gnu::cold, gnu::noinline]] void abandon(Thread& thread);

  // Called when the thread submits a bio.
  void enter_block_layer(Thread& thread);
  // Called when the thread is seen in the block layer or a driver, or back in its own frame.
  [[gnu::always_inline]] void set_layer_below(Thread& thread, Layer layer) {
    if (thread.below == layer) return;
    calls_.account_running(thread, context_.now);
    thread.below = layer;
  }

 private:
  [[gnu::always_inline]] inline void account_before_change(Thread& thread);
  [[gnu::cold, gnu::noinline]] void make_room(Thread& thread);
  [[gnu::always_inline]] inline Frame& push(Thread& thread, FrameKind kind, std::uint8_t op,
                                            Layer layer);
  [[gnu::always_inline]] inline void pop(Thread& thread, Nanos end, Bytes copied);
  // These two are called after the frame has been popped.
  [[gnu::always_inline]] inline void end_call_frame(Thread& thread);
  [[gnu::noinline]] void end_other_frame(Thread& thread, FrameKind kind, Nanos end);

  Context& context_;
  Calls& calls_;
  Operations& operations_;
  WorkFrames& works_;
  WaitFrames& waits_;
  InodeLocks& locks_;
};

}  // namespace iopro::link
