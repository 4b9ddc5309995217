// What held up a request or a bio on its way, and how that becomes the blame of those who waited
// for it.
#pragma once

#include "profiler-core/link/charges/slices.h"
#include "profiler-core/link/latency/blame.h"

namespace iopro::link {

// A time in which I/O stood still: in a queue, under a cgroup's limit, or before a device's thread.
struct Hold {
  Nanos from = 0;
  Nanos to = 0;
  DelayReason reason{};
  TextId limited{};  // for the reason `limit`: the cgroup
};

// Blames the part of the hold from `from` on. For a queue, the culprits are those whose requests
// the disk finished meanwhile, which may be a little after the hold: up to `served_until`.
void blame_hold(const Hold& hold, Nanos from, const History* served, Nanos served_until, Blame& to);

// Replaces `to` with the owners of some I/O, each with its bytes. If it moves none, as a flush or a
// discard, those who asked for it share the weight of one page.
void weigh_owners(std::span<const Slice> slices, IoType type, std::vector<Share>& to);

// The way of the I/O that has just ended.
struct Passage {
  Nanos start = 0;
  std::span<const Hold> holds;  // of its bio, in order
  Hold queued;                  // of its request, in the scheduler and then in the device
  const History* served = nullptr;
  Nanos served_until = 0;
  std::span<const Share> owners;
  bool is_flush = false;

  // Blames the time from `from` to `now`, for which `victim` waited for this I/O. The time in which
  // the I/O was not held up goes to its owners for `reason`, unless it is the victim's own.
  void blame(Nanos from, Nanos now, ActorId victim, DelayReason reason, Blame& to) const {
    const bool unhindered = holds.empty() && queued.to <= queued.from && owners.size() == 1 &&
                            owners.front().culprit.actor == victim;
    if (!unhindered) find_culprits(from, now, victim, reason, to);
  }
  [[gnu::noinline]] void find_culprits(Nanos from, Nanos now, ActorId victim, DelayReason reason,
                                       Blame& to) const;
};

}  // namespace iopro::link
