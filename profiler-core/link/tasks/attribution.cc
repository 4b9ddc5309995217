#include "profiler-core/link/tasks/attribution.h"

#include <ranges>

namespace iopro::link {

std::pair<const Frame*, const Work*> Blame::work(const Thread& thread) {
  auto work = thread.works.rbegin();
  if (work == thread.works.rend()) return {};
  for (const Frame& frame : std::views::reverse(thread.frames)) {
    if (frame.kind == FrameKind::call) break;
    if (frame.kind != FrameKind::work) continue;
    if (!work->owners.empty()) return {&frame, &*work};
    ++work;
  }
  return {};
}

Owners Blame::owners(Thread& thread) {
  if (const Work* its = work(thread).second) return {its->owners, its->source};

  const Actor& actor = context_.catalog.actors[thread.actor];
  const Frame* operation = thread.operation();
  single_ = {.actor = thread.actor, .via = actor.recorder ? Via::recorder : Via::direct};
  if (operation != nullptr) single_.target = operation->target;
  if (const LiveCall* call = thread.call()) {
    single_.call = call->row.id;
    single_.actor = call->row.actor;
    if (operation == nullptr) single_.target = call->row.target;
    if (single_.actor == ActorId::none) single_.via = Via::unknown;
    return {{&single_, 1}, raw(call->row.id)};
  }
  const bool hidden_frames = !thread.depth_known || (!thread.frames.empty() &&
                                                     thread.frames[0].kind == FrameKind::unknown);
  if (hidden_frames || thread.actor == ActorId::none) {
    single_.actor = ActorId::none;
    single_.via = Via::unknown;
  } else if (actor.kernel) {
    single_.via = Via::kernel;
  }
  // Apart from the IDs of calls, and of work frames, which are negative.
  const std::int64_t source = kFarthest + (std::int64_t{raw(single_.actor)} << 28) +
                              (raw(single_.target.file) & ((1U << 28) - 1));
  return {{&single_, 1}, source};
}

void Blame::share(Thread& thread, const Ground& ground, Bytes bytes, Pieces& to) {
  append_shares(to, owners(thread).charges, ground, bytes, kNone, turn_);
}

void Blame::file_bytes(Thread& thread, Target file, Range range, Via via, Pieces& to) {
  const auto [frame, its] = work(thread);
  if (frame != nullptr && frame->arg == IOPRO_WORK_REQUEST) {
    const Range served = frame->range();
    const Range inside = range & served;
    if (!inside.empty()) {
      // The backing file's blocks and readahead may reach past the request.
      const Ground beyond{IoClass::data, {}, via};
      if (range.from < inside.from) share(thread, beyond, inside.from - range.from, to);
      append_slice(to, its->pieces, {inside.from - served.from, inside.to - served.from});
      if (inside.to < range.to) share(thread, beyond, range.to - inside.to, to);
      return;
    }
  }
  const std::span<const Charge> charges = owners(thread).charges;
  if (charges.size() > 1 || (frame != nullptr && frame->arg != IOPRO_WORK_COLLECT)) {
    share(thread, {IoClass::data, {}, via}, range.size(), to);
    return;
  }
  Charge charge = on_ground(charges.front(), {IoClass::data, {}, via});
  // The call's own path is the one that it used; the file's may be another link.
  if (charge.target.file != file.file) charge.target = file;
  append(to, {charge, range.size(), range.from});
}

}  // namespace iopro::link
