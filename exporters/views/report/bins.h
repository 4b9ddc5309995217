// Equal bins over a range that is not known until the end, in bounded memory.
#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <vector>

namespace iopro::report {

// Cell needs +=. Positions are not negative.
template <typename Cell>
class Bins {
 public:
  struct Rows {
    std::int64_t start = 0;
    std::int64_t step = 1;
    std::vector<Cell> cells;
  };

  Cell& at(std::int64_t position) {
    if (cells_.size() > kMostCells) {
      absl::btree_map<std::int64_t, Cell> wider;
      for (const auto& [index, cell] : cells_) wider[index / 10] += cell;
      cells_ = std::move(wider);
      width_ *= 10;
    }
    return cells_[position / width_];
  }

  // At most `most` rows, within reason, each 1, 2 or 5 times a power of ten wide.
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
};

}  // namespace iopro::report
