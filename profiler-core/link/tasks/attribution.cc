#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

// For a thread that is inside a call, and works for nobody else. The charge is filled in in place,
// as copying one right after setting its fields stalls the CPU.
void Attribution::charge_call(Thread& thread, const Call& call, Charge& charge) const {
  const Frame* operation = thread.operation();
  const Via via = context_.catalog.actors[thread.actor].recorder ? Via::recorder : Via::direct;
  charge.call = call.id;
  charge.actor = call.actor;
  charge.target = operation != nullptr ? operation->target : call.target;
  charge.via = call.actor == ActorId::none ? Via::unknown : via;
}

Owners Attribution::owners(Thread& thread) {
  if (const Work* work = thread.owning_work()) return {work->owners, work->identity};
  if (const LiveCall* call = thread.call()) {
    charge_call(thread, call->row, single_);
    return Owners::of_call(single_);
  }

  const Actor& actor = context_.catalog.actors[thread.actor];
  const Frame* operation = thread.operation();
  single_ = {.actor = thread.actor, .via = actor.recorder ? Via::recorder : Via::direct};
  if (operation != nullptr) single_.target = operation->target;
  // A frame that the log does not show could be a call, or work for somebody else.
  const bool hidden_frames = !thread.depth_known || (!thread.frames.empty() &&
                                                     thread.frames[0].kind == FrameKind::unknown);
  if (hidden_frames || thread.actor == ActorId::none) {
    single_.actor = ActorId::none;
    single_.via = Via::unknown;
  } else if (actor.kernel) {
    single_.via = Via::kernel;
  }
  // The identity must differ from those of calls, which are small, and of work, which are negative.
  const std::int64_t identity = kMaxOffset + (std::int64_t{raw(single_.actor)} << 28) +
                                (raw(single_.target.file) & ((1U << 28) - 1));
  return {{&single_, 1}, identity};
}

void Attribution::share(Thread& thread, const Purpose& purpose, Bytes bytes, Slices& to) {
  append_shares(to, owners(thread).charges, purpose, bytes, turn_);
}

void Attribution::append_file_range(Charge charge, Target file, Range range, Via via, Slices& to) {
  charge = with_purpose(charge, {IoClass::data, {}, via});
  // A file may have several hard links, so keep the path that the call used if it is the same file.
  if (charge.target.file != file.file) charge.target = file;
  append(to, {charge, range.size(), range.from});
}

void Attribution::charge_file_range(Thread& thread, Target file, Range range, Via via, Slices& to) {
  if (thread.call() == nullptr || !thread.works.empty()) {
    return charge_file_range_of_work(thread, file, range, via, to);
  }
  Charge charge;
  charge_call(thread, thread.call()->row, charge);
  append_file_range(charge, file, range, via, to);
}

void Attribution::charge_file_range_of_work(Thread& thread, Target file, Range range, Via via,
                                            Slices& to) {
  const Purpose data{IoClass::data, {}, via};
  const Work* work = thread.owning_work();
  if (const auto* loop = work != nullptr ? work->as<work::LoopRequest>() : nullptr) {
    const Range inside = range & loop->range;
    if (!inside.empty()) {
      // The backing file's blocks and readahead may reach beyond the request on either side.
      if (range.from < inside.from) share(thread, data, inside.from - range.from, to);
      append_range(to, work->loop_slices,
                   {inside.from - loop->range.from, inside.to - loop->range.from});
      if (inside.to < range.to) share(thread, data, range.to - inside.to, to);
      return;
    }
  }
  const std::span<const Charge> charges = owners(thread).charges;
  if (charges.size() > 1 || (work != nullptr && !work->moves_files)) {
    share(thread, data, range.size(), to);
    return;
  }
  append_file_range(charges.front(), file, range, via, to);
}

}  // namespace iopro::link
