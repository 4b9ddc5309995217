// Who was in the way, and for how long. A Blame adds up the time of each culprit. A History lists
// who used a disk or a lock, in order, so that a wait can be shared among those who had it then.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "profiler-core/link/base/context.h"

namespace iopro::link {

// Passing through a queue, a lock or another thread takes some time even with nobody in the way.
inline constexpr Nanos kShortestDelay = 50'000;
// With no culprit to show for it, a shorter wait may be no more than a slow wake-up.
inline constexpr Nanos kShortestUnexplainedDelay = 1'000'000;

struct Culprit {
  ActorId actor{};  // none if it is not known
  Target target;
  DelayReason reason{};
  IoClass io_class = IoClass::other;
  Via via = Via::unknown;
  IoType type = IoType::other;
  TextId limited{};  // for the reason `limit`: the cgroup

  bool operator==(const Culprit& other) const {
    static_assert(std::has_unique_object_representations_v<Culprit>);
    return std::memcmp(this, &other, sizeof other) == 0;
  }
  void keep(IdsInUse& ids) const { ids.keep(actor, target, limited); }
  static Culprit of(const Charge& charge, IoType type, DelayReason reason) {
    return {charge.actor, charge.target, reason, charge.io_class, charge.via, type};
  }
};

struct Share {
  Culprit culprit;
  std::int64_t amount = 0;  // of time, or of whatever time is to be divided by
};

// `amount` times `part` over `whole`, where the product may not fit in 64 bits.
inline std::int64_t scaled(std::int64_t amount, std::int64_t part, std::int64_t whole) {
  if (part >= whole) return amount;
  const double result =
      static_cast<double>(amount) * static_cast<double>(part) / static_cast<double>(whole);
  return result < static_cast<double>(amount) ? static_cast<std::int64_t>(result) : amount;
}

// Calls `each(culprit, part)` with parts that are in proportion to `weights` and add up to `time`.
template <typename Each>
void divide(Nanos time, std::span<const Share> weights, Each each) {
  std::int64_t whole = 0;
  for (const Share& weight : weights) whole += weight.amount;
  std::int64_t so_far = 0;
  Nanos given = 0;
  for (const Share& weight : weights) {
    so_far += weight.amount;
    const Nanos until = scaled(time, so_far, whole);
    each(weight.culprit, until - given);
    given = until;
  }
}

class Blame {
 public:
  // Its size is bounded. When it is nearly full, new culprits lose their file, and then their name.
  void add(const Culprit& culprit, Nanos time);
  void add(const Blame& more);
  void add_divided(Nanos time, std::span<const Share> weights);

  std::span<const Share> shares() const { return shares_; }
  Nanos total() const { return total_; }
  void clear() {
    shares_.clear();
    total_ = 0;
  }
  void keep(IdsInUse& ids) const {
    for (const Share& share : shares_) share.culprit.keep(ids);
  }

 private:
  [[gnu::always_inline]] inline bool add_if_room(const Culprit& culprit, Nanos time,
                                                 std::size_t room);

  std::vector<Share> shares_;
  Nanos total_ = 0;
};

// It keeps only its latest entries. A question costs no more if it covers many of them, so linking
// does not slow down with the depth of a queue.
class History {
 public:
  // Each entry has a positive weight, such as the bytes of a request or the time of a lock's use.
  void add(Nanos time, const Culprit& culprit, std::int64_t weight);

  // Divides `time` among the entries that were added after `after` and up to `until`, by their
  // weights. Returns false if there are none.
  bool blame_between(Nanos after, Nanos until, Nanos time, Blame& to) const;
  // The same for all the weight but the first `from` that were ever added.
  void blame_since(std::int64_t from, Nanos time, Blame& to) const;

  void keep(IdsInUse& ids) const {
    for (const Entry& entry : entries_) entry.culprit.keep(ids);
  }

 private:
  struct Entry {
    Nanos time;
    std::int64_t total;  // the weight up to and including this one
    Culprit culprit;
    std::uint32_t run;  // how many entries in a row, up to this one, have this culprit
  };
  using Entries = std::span<const Entry>;

  static void blame(Entries entries, std::int64_t from, Nanos time, Blame& to);

  std::vector<Entry> entries_;
  std::int64_t forgotten_ = 0;  // the weight before the first entry
};

}  // namespace iopro::link
