#include "profiler-core/link/culprits/held_bios.h"

namespace iopro::link {
namespace {

// The kernel empties a plug at 64 requests at the latest.
constexpr std::size_t kLargestPlug = 64;

// Writeback throttling lets reads and direct writes pass, so only a cgroup can hold those in
// rq_qos.
bool passes_writeback_throttling(Thread& thread) {
  const Frame* operation = thread.operation();
  return thread.last_bio.type == IoType::read ||
         (operation != nullptr && operation->is_fs(IOPRO_OP_DIRECT_WRITE));
}

}  // namespace

Thread* HeldBios::submitter_of(const LiveBio& bio) {
  if (bio.row.submitter == ActorId::none) return nullptr;
  return threads_.find(Tid{context_.catalog.actors[bio.row.submitter].tid});
}

// Writeback runs in the cgroup of the data's writer, and other I/O in that of its submitter.
TextId HeldBios::cgroup_of(const LiveBio& bio) const {
  const auto written = std::ranges::find_if(bio.slices, [](const Slice& slice) {
    return slice.bytes > 0 && slice.charge.io_class == IoClass::data &&
           slice.charge.actor != ActorId::none;
  });
  const bool by_writer = written != bio.slices.end();
  return context_.catalog.actors[by_writer ? written->charge.actor : bio.row.submitter].cgroup;
}

void HeldBios::limited(const LimitedEvent& event) {
  const BioRef bio = block_.bios.find(event.bio);
  if (!bio) return;
  bio->limited = threads_.cgroup(event.cgroup);
  if (Thread* thread = submitter_of(*bio)) thread->limited = bio->limited;
}

void HeldBios::passed_down(const Thread* thread, LiveBio& bio) {
  const LiveBio& parent = *bio.parents.front().bio;
  bio.holds = parent.holds;
  const Nanos from =
      parent.holds.empty() ? parent.offered : std::max(parent.offered, parent.holds.back().to);
  if (parent.limited && !parent.in_request) {
    bio.add_hold({from, context_.now, DelayReason::limit, *parent.limited});
  } else if (thread != nullptr && thread->block_wait && thread->block_wait_end > from) {
    // The thread was held up itself, with an earlier bio.
    bio.add_hold({from, context_.now, thread->block_wait->reason, thread->block_wait->limited});
  } else if (bio.row.submitter != parent.row.submitter) {
    bio.add_hold({from, context_.now, DelayReason::worker});
  }
}

void HeldBios::explain(LiveBio& bio) {
  Hold hold{bio.offered, context_.now, DelayReason::queue};
  const Thread* thread = submitter_of(bio);
  if (bio.limited) {
    hold.reason = DelayReason::limit;
    hold.limited = *bio.limited;
  } else if (thread == nullptr || (thread->last_frame_change > bio.offered &&
                                   thread->last_frame_change != thread->block_wait_end)) {
    // Its thread has left it behind, which is what io.max does. Not every log has LIMITED events.
    const TextId cgroup = cgroup_of(bio);
    if (cgroup != TextId::none && context_.catalog.texts[cgroup] != "/") {
      hold.reason = DelayReason::limit;
      hold.limited = cgroup;
    }
  } else if (thread->block_wait && thread->block_wait_end > bio.offered) {
    hold.reason = thread->block_wait->reason;
    hold.limited = thread->block_wait->limited;
  } else {
    return;
  }
  bio.add_hold(hold);
}

void HeldBios::requested(Thread& thread, RequestKey key, bool starts_plug) {
  if (starts_plug) {
    thread.plugged.clear();
    thread.plugged_since = context_.now;
  } else if (thread.plugged.empty() || thread.plugged.size() == kLargestPlug) {
    return;
  }
  thread.plugged.push_back(key);
}

void HeldBios::unplugged(Thread& thread) {
  // A short stay in the plug is not worth the look-ups.
  if (context_.now - thread.plugged_since >= kShortestDelay / 4)
    block_.requests.unplug(thread.plugged);
  thread.plugged.clear();
}

void HeldBios::end_wait(Thread& thread, Waiter& waiter) {
  thread.block_wait_end = context_.now;
  thread.block_wait.reset();
  if (waiter.kind == WaitKind::frozen_queue) return;
  Hold& hold = thread.block_wait.emplace(Hold{waiter.start, context_.now, DelayReason::queue});
  if (waiter.kind == WaitKind::qos && (thread.limited || passes_writeback_throttling(thread))) {
    hold.reason = DelayReason::limit;
    hold.limited = thread.limited.value_or(context_.catalog.actors[thread.actor].cgroup);
  }
  if (!waiter.in_call || hold.to - hold.from < kShortestDelay) return;
  const DeviceId disk = waiter.disk != DeviceId::none ? waiter.disk : thread.last_bio.device;
  blame_hold(hold, hold.from, &block_.requests.served_by(disk), hold.to, waiter.blame);
}

}  // namespace iopro::link
