#include "profiler-core/link/culprits/dirtiers.h"

namespace iopro::link {

void Dirtiers::count() {
  absl::flat_hash_map<std::tuple<ActorId, Target, Via>, Bytes> writers;
  size_ = static_cast<std::int64_t>(dirty_.inodes() + bios_.in_flight());
  const auto add = [&](const Charge& charge, Bytes bytes) {
    writers[{charge.actor, charge.target, charge.via}] += bytes;
    ++size_;
  };
  dirty_.visit(add);
  bios_.visit([&](const LiveBio& latest) {
    const LiveBio* bio = &latest;
    while (!bio->parents.empty() && bio->parents.front().kind == LinkKind::remap)
      bio = &*bio->parents.front().bio;
    if (bio->writebacks.empty()) return;
    for (const Slice& slice : bio->slices) add(slice.charge, slice.bytes);
  });

  std::vector<Share> largest;
  for (const auto& [writer, bytes] : writers) {
    const auto& [actor, target, via] = writer;
    largest.push_back(
        {{actor, target, DelayReason::throttle, IoClass::data, via, IoType::write}, bytes});
  }
  std::ranges::sort(largest, {}, [](const Share& share) {
    const Culprit& who = share.culprit;
    return std::tuple(-share.amount, who.actor, who.target.file, who.target.path, who.via);
  });
  bytes_.clear();
  for (const auto& [writer, bytes] : largest) bytes_.add(writer, bytes);
  changes_ = dirty_.changes();
  waits_ = 0;
}

// A count serves until enough has happened to pay for the next, so the cost for each event is
// bounded however much is dirty.
void Dirtiers::begin_wait() {
  constexpr std::int64_t kStepsPerChange = 4;
  constexpr std::int64_t kStepsPerWait = 256;
  if ((dirty_.changes() - changes_) * kStepsPerChange + ++waits_ * kStepsPerWait >= size_) count();
}

void Dirtiers::end_wait(Nanos time, Blame& to) const {
  if (bytes_.total() == 0) return to.add({.reason = DelayReason::throttle}, time);
  to.add_divided(time, bytes_.shares());
}

}  // namespace iopro::link
