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
  // A wait is `sure` if no lost records can have made it up.
  void add(Nanos wait, bool sure) {
    all_.add(wait);
    if (sure) sure_.add(wait);
  }

  // A wait that is longer than this is out of the ordinary.
  Nanos limit() const {
    constexpr Nanos kMargin = 4;
    constexpr std::int64_t kEnoughWaits = 16;
    constexpr Nanos kAtFirst = 10'000'000;
    const Nanos learned =
        std::max(kMargin * all_.without_longest_one_in(4), sure_.without_longest_one_in(500));
    return all_.total < kEnoughWaits ? std::max(learned, kAtFirst) : learned;
  }

 private:
  struct PowersOfTwo {
    static constexpr int kBuckets = 48;
    static constexpr Nanos kLongest = (Nanos{1} << (kBuckets - 1)) - 1;

    void add(Nanos wait) {
      ++counts[std::bit_width(static_cast<std::uint64_t>(std::clamp<Nanos>(wait, 0, kLongest)))];
      ++total;
    }
    // An upper bound of all waits but the longest, of which at least one is left out.
    Nanos without_longest_one_in(std::int64_t waits) const {
      std::int64_t outliers = 1 + total / waits;
      int bucket = kBuckets - 1;
      while (bucket > 0 && (outliers -= counts[bucket]) >= 0) --bucket;
      return Nanos{1} << bucket;
    }

    std::array<std::int64_t, kBuckets> counts{};
    std::int64_t total = 0;
  };

  PowersOfTwo all_;
  PowersOfTwo sure_;
};

}  // namespace iopro::blktrace
