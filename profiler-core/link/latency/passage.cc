#include "profiler-core/link/latency/passage.h"

namespace iopro::link {
namespace {

constexpr Bytes kWeightWithoutBytes = 4096;
// A commit's request can have thousands of slices. An even sample of its bytes stands for them.
constexpr Bytes kMostOwners = 32;

void weigh_requesters(std::span<const Slice> slices, IoType type, std::vector<Share>& to) {
  for (const Slice& slice : slices) {
    if (slice.charge.bystander) continue;
    to.push_back({Culprit::of(slice.charge, type, DelayReason::queue)});
  }
  if (to.empty()) to.push_back({{.type = type}});
  for (Share& share : to) share.amount = std::max<Bytes>(kWeightWithoutBytes / std::ssize(to), 1);
}

}  // namespace

void weigh_owners(std::span<const Slice> slices, IoType type, std::vector<Share>& to) {
  to.clear();
  if (type != IoType::read && type != IoType::write) return weigh_requesters(slices, type, to);
  const Bytes step = std::ssize(slices) > kMostOwners ? total_bytes(slices) / kMostOwners : 0;
  Bytes to_next_sample = step / 2;
  for (const Slice& slice : slices) {
    Bytes weight = slice.bytes;
    if (step > 0) {
      to_next_sample -= slice.bytes;
      if (to_next_sample >= 0) continue;
      weight = (step - 1 - to_next_sample) / step * step;
      to_next_sample += weight;
    }
    if (weight > 0) to.push_back({Culprit::of(slice.charge, type, DelayReason::queue), weight});
  }
}

void blame_hold(const Hold& hold, Nanos from, const History* served, Nanos served_until,
                Blame& to) {
  const Nanos time = hold.to - from;
  if (hold.reason != DelayReason::queue) {
    return to.add({.reason = hold.reason, .limited = hold.limited}, time);
  }
  // Disks finish requests in bursts, so a pause is also due to the burst before it.
  const Nanos after = std::max(hold.from, from - time);
  if (served != nullptr && served->blame_between(after, served_until, time, to)) return;
  if (time >= kShortestUnexplainedDelay) to.add({.reason = DelayReason::queue}, time);
}

void Passage::find_culprits(Nanos from, Nanos now, ActorId victim, DelayReason reason,
                            Blame& to) const {
  from = std::max(from, start);
  Nanos unblamed = now - from + to.total();
  const auto pass = [&](const Hold& hold, Nanos until) {
    from = std::max(from, hold.from);
    if (hold.to <= from) return;
    blame_hold(hold, from, served, until, to);
    from = hold.to;
  };
  for (const Hold& hold : holds) pass(hold, hold.to);
  pass(queued, served_until);
  unblamed -= to.total();

  const auto is_own = [&](const Share& owner) { return owner.culprit.actor == victim; };
  // A flush takes no longer for serving others too.
  if (is_flush ? std::ranges::any_of(owners, is_own) : std::ranges::all_of(owners, is_own)) return;
  divide(unblamed, owners, [&](Culprit owner, Nanos time) {
    // Outside a commit, bytes that have no known owner may well be the victim's.
    if (owner.actor == victim || (owner.actor == ActorId::none && reason != DelayReason::commit))
      return;
    owner.reason = reason;
    to.add(owner, time);
  });
}

}  // namespace iopro::link
