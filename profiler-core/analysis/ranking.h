// Picks the few largest of many entries, for tables that show only the top rows.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace iopro {

// Keeps the `limit` entries with the largest `weight`, largest first.
template <typename Entry, typename Weight>
void keep_largest(std::vector<Entry>& entries, std::size_t limit, Weight weight) {
  limit = std::min(limit, entries.size());
  std::ranges::partial_sort(entries, entries.begin() + static_cast<std::ptrdiff_t>(limit),
                            std::ranges::greater{}, weight);
  entries.resize(limit);
}

// The same for rows that come one by one, of which only `limit` are held at any time.
template <typename Row>
class Largest {
 public:
  struct Entry {
    std::int64_t weight = 0;
    Row row;
  };

  explicit Largest(std::size_t limit) : limit_(limit) {}

  std::size_t limit() const { return limit_; }

  bool would_keep(std::int64_t weight) const {
    return heap_.size() < limit_ || (limit_ > 0 && weight > heap_.front().weight);
  }

  void offer(std::int64_t weight, const Row& row) {
    if (!would_keep(weight)) return;
    if (heap_.size() == limit_) {
      std::ranges::pop_heap(heap_, std::ranges::greater{}, &Entry::weight);
      heap_.pop_back();
    }
    heap_.push_back({weight, row});
    std::ranges::push_heap(heap_, std::ranges::greater{}, &Entry::weight);
  }

  // In no particular order.
  const std::vector<Entry>& entries() const { return heap_; }

  std::vector<Entry> sorted() const {
    std::vector<Entry> entries = heap_;
    std::ranges::sort_heap(entries, std::ranges::greater{}, &Entry::weight);
    return entries;
  }

 private:
  std::size_t limit_;
  std::vector<Entry> heap_;
};

}  // namespace iopro
