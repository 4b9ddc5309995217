// The set of calls that share something, such as all that changed one metadata block or joined one
// commit. A busy block has more calls than bytes, so past a limit the set keeps an even sample.
#pragma once

#include <span>
#include <vector>

#include "profiler-core/link/charges/slices.h"

namespace iopro::link {

// Those on whose behalf a thread does something.
struct Owners {
  std::span<const Charge> charges;
  // Two events with the same identity have the same owners, so a set can skip the second.
  std::int64_t identity = 0;

  static Owners of_call(const Charge& charge) { return {{&charge, 1}, raw(charge.call)}; }
};

// Sorts by call, and keeps the first charge of each.
void keep_distinct(std::vector<Charge>& charges);

// A hash that is the same in every run.
std::size_t stable_hash(std::uint64_t number);

class OwnerSet {
 public:
  void add(const Owners& owners);
  void add(const OwnerSet& others);
  bool empty() const { return charges_.empty(); }
  void keep(IdsInUse& ids) const {
    for (const Charge& charge : charges_) ids.keep(charge);
  }

  // Returns each owner once, in an order that suits append_shares().
  std::span<const Charge> distinct();
  // Returns each owner once. If there are more than `sample_size`, they come grouped by thread and
  // file, so that taking every Nth of them is fair to each thread and file.
  std::span<const Charge> for_sampling(std::size_t sample_size);
  // Returns each owner once, in the order of their calls unless they have been grouped already.
  std::span<const Charge> compacted();

 private:
  void add(const Charge& charge);
  void compact(std::uint32_t weight = 1);
  void widen_stride(std::uint32_t stride);

  std::vector<Charge> charges_;
  std::int64_t last_identity_ = 0;
  // The first `compacted_` charges are distinct, and each stands for `stride_` calls. The stride is
  // a power of two. Later charges may repeat, and each stands for itself.
  std::uint32_t stride_ = 1;
  std::uint32_t compacted_ = 0;
  bool grouped_ = false;
};

}  // namespace iopro::link
