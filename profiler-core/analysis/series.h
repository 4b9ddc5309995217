// Cuts time, or a disk's sectors, into equal bins.
#pragma once

#include <absl/container/btree_map.h>

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace iopro {

// For a range that is known in advance: `count` equal steps from `low` to `high`.
struct Axis {
  double low = 0;
  double high = 1;
  int count = 1;

  double step() const { return (high - low) / count; }
  double edge(int index) const { return low + index * step(); }
  // A value outside the range goes into the nearest step.
  int index(double value) const {
    return static_cast<int>(std::clamp((value - low) * count / (high - low), 0.0, count - 1.0));
  }
};

// For a range that is known only at the end. Whenever too many bins are in use, they all become
// wider, so memory is bounded. Cell needs +=, and positions must not be negative.
template <typename Cell>
class WideningBins {
 public:
  // Bins with none missing between them.
  struct Rows {
    std::int64_t start = 0;
    std::int64_t step = 1;
    std::vector<Cell> cells;
  };

  WideningBins() = default;
  WideningBins(std::int64_t first_width, std::int64_t growth)
      : width_(first_width), growth_(growth) {}

  void add(std::int64_t position, const Cell& cell) {
    cells_[position / width_] += cell;
    while (cells_.size() > kMostCells) {
      width_ *= growth_;
      for (const auto& [index, sum] : std::exchange(cells_, {})) cells_[index / growth_] += sum;
    }
  }

  std::int64_t width() const { return width_; }
  // The bins that are in use, by their position divided by width().
  const absl::btree_map<std::int64_t, Cell>& cells() const { return cells_; }

  // Merges bins, 1, 2 or 5 times a power of ten at a time, until at most `most` rows cover them.
  Rows rows(std::int64_t most) const {
    if (cells_.empty()) return {};
    const std::int64_t first = cells_.begin()->first;
    const std::int64_t last = cells_.rbegin()->first;
    std::int64_t factor = 1;
    for (int round = 0;
         last / factor - first / factor >= std::clamp<std::int64_t>(most, 2, kMostCells); ++round) {
      factor = round % 3 == 1 ? factor / 2 * 5 : factor * 2;
    }
    Rows result{first / factor * factor * width_, factor * width_,
                std::vector<Cell>(last / factor - first / factor + 1)};
    for (const auto& [index, cell] : cells_) result.cells[index / factor - first / factor] += cell;
    return result;
  }

 private:
  static constexpr std::size_t kMostCells = 4096;
  absl::btree_map<std::int64_t, Cell> cells_;
  std::int64_t width_ = 1;
  std::int64_t growth_ = 10;
};

}  // namespace iopro
