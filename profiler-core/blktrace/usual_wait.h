// How long a disk's bios or requests usually wait for their next record. It goes by quantiles, so
// that neither a stall nor a wrong pair changes what is expected of all later ones.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

#include "profiler-core/model/units.h"

namespace iopro::blktrace {

class UsualWait {
 public:
  void add(Nanos wait) {
    ++counts_[std::bit_width(static_cast<std::uint64_t>(std::clamp<Nanos>(wait, 0, kLongest)))];
    ++total_;
  }

  // A wait that is longer than this is out of the ordinary.
  Nanos limit() const {
    constexpr Nanos kMargin = 4;
    constexpr std::int64_t kEnoughWaits = 16;
    constexpr Nanos kAtFirst = 10'000'000;
    const Nanos learned =
        std::max(kMargin * longest_but(1 + total_ / 10), longest_but(1 + total_ / 500));
    return total_ < kEnoughWaits ? std::max(learned, kAtFirst) : learned;
  }

 private:
  static constexpr int kBuckets = 48;  // by powers of two
  static constexpr Nanos kLongest = (Nanos{1} << (kBuckets - 1)) - 1;

  // An upper bound of all waits but the `outliers` longest.
  Nanos longest_but(std::int64_t outliers) const {
    int bucket = kBuckets - 1;
    while (bucket > 0 && (outliers -= counts_[bucket]) >= 0) --bucket;
    return Nanos{1} << bucket;
  }

  std::array<std::int64_t, kBuckets> counts_{};
  std::int64_t total_ = 0;
};

}  // namespace iopro::blktrace
