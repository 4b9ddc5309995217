#include "profiler-core/link/handlers/frames.h"

namespace iopro::link {
namespace {

// Stacked file systems, faults and reclaim reach a few dozen frames. More means a damaged log.
constexpr std::size_t kMaxFrames = 256;

Layer layer_of(FrameKind kind) {
  if (kind == FrameKind::vfs) return Layer::vfs;
  return kind == FrameKind::fs ? Layer::fs : Layer::cache;
}

}  // namespace

void Frames::account_before_change(Thread& thread) {
  calls_.account_running(thread, context_.now);
  thread.below = kInOwnFrame;
  thread.last_frame_change = context_.now;
}

void Frames::make_room(Thread& thread) {
  if (thread.frames.size() < kMaxFrames) {
    return thread.frames.reserve(std::min(2 * thread.frames.size(), kMaxFrames));
  }
  ++context_.counters.unbalanced_frames;
  abandon(thread);
}

Frame& Frames::push(Thread& thread, FrameKind kind, std::uint8_t op, Layer layer) {
  if (thread.frames.is_full()) make_room(thread);
  const Frame& around = thread.frames.back();
  Frame& frame = thread.frames.push();
  frame = blank<Frame>;
  frame.on_storage = around.on_storage;
  frame.in_argument_fault = kind != FrameKind::call && around.in_argument_fault;
  frame.kind = kind;
  frame.op = op;
  frame.layer = layer;
  frame.start = context_.now;
  frame.first_absent = thread.absent_pages.size();
  return frame;
}

void Frames::check_depth(Thread& thread, std::uint8_t depth) {
  constexpr std::size_t kMaxDepthInLog = (1U << IOPRO_ARG_BITS) - 1;
  if (depth == kUnknownDepth) return;
  if (std::min(thread.frames.size(), kMaxDepthInLog) != depth) {
    if (thread.depth_known) ++context_.counters.unbalanced_frames;
    abandon(thread);
    thread.frames.reserve(depth);
    while (thread.frames.size() < depth) thread.frames.push() = {};
  }
  thread.depth_known = true;
}

void Frames::enter_call(Thread& thread, const CallEvent& event) {
  const Nanos began = context_.time_ago(event.age_ticks, context_.catalog.info.start);
  // An asynchronous call may have been queued while the thread was busy with another.
  const Nanos start =
      event.async != AsyncKey::none ? began : std::max(began, thread.last_frame_change);
  calls_.account_running(thread, start);
  thread.below = kInOwnFrame;
  const Nanos busy_until = thread.last_frame_change;
  thread.last_frame_change = std::max(busy_until, start);
  push(thread, FrameKind::call, 0, Layer::syscall);
  thread.push_call(calls_.begin(event, start, thread.actor));
  if (event.async != AsyncKey::none && context_.now - start >= kShortestDelay)
    calls_.note_first_issue(*thread.call(), busy_until);
}

void Frames::enter_operation(Thread& thread, FrameKind kind, std::uint8_t op,
                             const OperationEvent& event) {
  account_before_change(thread);
  if (kind == FrameKind::vfs && locks_.any_contended()) locks_.operation_begins(thread, op);
  const Target target = operations_.target_of(thread, kind, op, event.file);
  Frame& frame = push(thread, kind, op, layer_of(kind));
  frame.inode = event.file.inode;
  frame.name = event.file.name;
  frame.target = target;
  frame.offset = event.offset;
  frame.size = event.size;
  operations_.begin(thread, frame);
}

void Frames::enter_same_operation(Thread& thread, FrameKind kind, std::uint8_t op) {
  account_before_change(thread);
  if (kind == FrameKind::vfs && locks_.any_contended()) locks_.operation_begins(thread, op);
  Frame& frame = push(thread, kind, op, layer_of(kind));
  if ((&frame)[-1].is_operation()) {
    const Frame& around = (&frame)[-1];
    frame.inode = around.inode;
    frame.name = around.name;
    frame.target = around.target;
    frame.offset = around.offset;
    frame.size = around.size;
  }
  operations_.begin(thread, frame);
}

void Frames::enter_work(Thread& thread, const WorkEvent& event) {
  account_before_change(thread);
  const auto* resume = std::get_if<work::ResumeCall>(&event);
  if (const CallRef call =
          resume != nullptr ? calls_.resume(resume->call, thread.actor) : CallRef{}) {
    push(thread, FrameKind::call, 0, Layer::syscall);
    thread.push_call(call);
    return;
  }
  Work work = works_.begin(thread, event);
  push(thread, FrameKind::work, 0, work.layer).on_storage |= resume == nullptr;
  work.frame_index = thread.frames.size() - 1;
  work.call_depth = thread.calls.size();
  thread.works.push_back(std::move(work));
}

void Frames::enter_wait(Thread& thread, const WaitEvent& event) {
  account_before_change(thread);
  WaiterRef waiter = waits_.begin(thread, event);
  push(thread, FrameKind::wait, 0, waiter->layer);
  thread.waits.push_back(std::move(waiter));
}

void Frames::name_subject(Thread& thread, SubjectRole role, const FileKey& file) {
  operations_.name_subject(thread, role, file);
  // The event stands for an operation whose layer is off, so the rest of the call is on storage.
  if (role == SubjectRole::operation && thread.call() != nullptr) {
    account_before_change(thread);
    thread.frames.back().on_storage = true;
  }
}

void Frames::enter_block_layer(Thread& thread) {
  set_layer_below(thread, Layer::block);
  LiveCall* call = thread.call();
  if (call == nullptr || !call->row.asynchronous) return;
  // The disk may be at work, or even done, before the submission returns. So an asynchronous call's
  // time is that of its direct I/O from here on.
  const Frame& frame = thread.frames.back();
  if (context_.lacks(Layer::fs) || frame.is_fs(IOPRO_OP_DIRECT_READ) ||
      frame.is_fs(IOPRO_OP_DIRECT_WRITE)) {
    calls_.account_running(thread, context_.now);
    calls_.begin_async_io(*call);
  }
}

void Frames::pop(Thread& thread, Nanos end, Bytes copied) {
  const Frame& frame = thread.frames.pop();
  if (!frame.is_operation()) return end_other_frame(thread, frame.kind, end);
  if (locks_.any_contended() && end != kNone) locks_.operation_ended(thread, frame);
  operations_.end(thread, frame, end, copied);
}

void Frames::end_call_frame(Thread& thread) {
  calls_.suspend(*thread.call());
  thread.pop_call();
}

void Frames::end_other_frame(Thread& thread, FrameKind kind, Nanos end) {
  if (kind == FrameKind::call) {
    end_call_frame(thread);
  } else if (kind == FrameKind::wait) {
    waits_.end(thread, *thread.waits.back(), end);
    thread.waits.pop_back();
    thread.below = kInOwnFrame;
    thread.last_frame_change = context_.now;
  } else if (kind == FrameKind::work) {
    if (end != kNone) works_.end(thread.works.back());
    thread.works.pop_back();
  }
}

void Frames::leave(Thread& thread, unsigned count, Bytes copied) {
  // A wait accounts for its own time. The frames outside the first have none left to account.
  if (count > 0 && !thread.frames.empty() && thread.frames.back().kind != FrameKind::wait) {
    account_before_change(thread);
  }
  for (; count > 0 && !thread.frames.empty(); --count) {
    pop(thread, context_.now, std::exchange(copied, kNone));
  }
  if (count > 0 && thread.depth_known) ++context_.counters.unbalanced_frames;
}

void Frames::leave_call(Thread& thread, std::int64_t result) {
  if (thread.wide_result) result = *std::exchange(thread.wide_result, std::nullopt);
  while (!thread.frames.empty()) {
    const FrameKind kind = thread.frames.back().kind;
    if (kind == FrameKind::call && !thread.call()->row.asynchronous) {
      account_before_change(thread);
      calls_.end(*thread.call(), result, context_.now);
      thread.frames.pop();
      return end_call_frame(thread);
    }
    // The call began before the log did, so it is not known how many frames this return closes.
    if (kind == FrameKind::unknown && thread.frames.size() > 1) thread.depth_known = false;
    leave(thread, 1);
  }
  ++context_.counters.events_without_start;
}

void Frames::abandon(Thread& thread) {
  while (!thread.frames.empty()) pop(thread, kNone, kNone);
  thread.absent_pages.clear();
  thread.below = kInOwnFrame;
  thread.depth_known = false;
}

}  // namespace iopro::link
