#include "profiler-core/sources/bpf/convert/lost_exits.h"

#include <algorithm>

namespace iopro::bpf {
namespace {

// The other places stand for frames that end in another way than by a function's exit.
bool is_on_stack(std::uint32_t place) { return place % 2 != 0; }

bool awaits_exit(const Frame& frame) { return is_on_stack(frame.place); }

// Each system call begins at a random depth of the stack, so places alone cannot show this.
bool begins_another_call(const Thread& thread, const raw_operation& record) {
  if ((record.flags & RAW_OUTERMOST) != 0 || record.head.kind == RAW_ASYNC) return true;
  const bool may_be_call = record.head.kind == RAW_CALL || record.head.kind == RAW_PATH_WALK ||
                           record.head.kind == RAW_OPERATION;
  return may_be_call && thread.call && thread.call->type < IOPRO_CALL_FAULT &&
         record.call != thread.call->type;
}

}  // namespace

void LostExits::check(Thread& thread, const raw_operation& record) {
  if (thread.frames.empty()) return;
  if (begins_another_call(thread, record) && std::ranges::any_of(thread.frames, awaits_exit)) {
    return abandon_frames(thread);
  }
  check(thread, record.frame);
}

// The stack grows downwards.
void LostExits::check(Thread& thread, std::uint32_t place) {
  constexpr std::uint32_t kSmallestStack = 16384;
  const Frame* frame = is_on_stack(place) ? thread.innermost(awaits_exit) : nullptr;
  if (frame != nullptr && place - frame->place < kSmallestStack) abandon_frames(thread);
}

void LostExits::abandon_frames(Thread& thread) {
  const Frame* open = thread.innermost(FrameKind::cache_write, 0);
  const std::optional<Frame> write = open != nullptr ? std::optional(*open) : std::nullopt;
  if (thread.depth > 0) {
    log_.note_missing("the ends of calls during which another BPF tool started or stopped");
    log_.exits_lost(thread.tid);
  }
  thread.frames.clear();
  thread.call.reset();
  thread.depth = 0;
  if (write) cache_.lose_write(thread, *write);
}

}  // namespace iopro::bpf
