// Byte ranges, and the limits that keep the numbers of a damaged log from overflowing.
#pragma once

#include <algorithm>
#include <cstdint>

#include "profiler-core/model/units.h"

namespace iopro::link {

// Far beyond any file or disk, and small enough that the sum of a few cannot overflow.
inline constexpr Bytes kMaxOffset = Bytes{1} << 60;

inline Bytes bounded(std::uint64_t value) {
  return static_cast<Bytes>(std::min<std::uint64_t>(value, kMaxOffset));
}

// For an offset or a size that the log may leave out.
inline Bytes or_none(std::uint64_t value) {
  return value > std::uint64_t{kMaxOffset} ? kNone : bounded(value);
}

inline Sector bounded_sector(std::uint64_t value) {
  return Sector{bounded(std::min<std::uint64_t>(value, kMaxOffset / kSectorBytes))};
}

// The bytes from `from` up to, but not including, `to`.
struct Range {
  Bytes from = 0;
  Bytes to = 0;

  static Range of(std::uint64_t offset, std::uint64_t size) {
    return {bounded(offset), bounded(bounded(offset) + bounded(size))};
  }
  Bytes size() const { return to - from; }
  bool empty() const { return to <= from; }
  Range operator&(Range other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
  bool overlaps(Range other) const { return !(*this & other).empty(); }
  // Rounds both ends outward to a multiple of `unit`, which is a power of two.
  Range widened(Bytes unit) const { return {from & -unit, (to + unit - 1) & -unit}; }
};

inline constexpr Range kAllBytes{0, kMaxOffset};

}  // namespace iopro::link
