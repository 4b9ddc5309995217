// Sums by name that never outgrow a limit, and still add up to the whole.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <utility>
#include <vector>

namespace iopro {

// Past the limit, the entries of least Sum::weight() are merged by Key::coarsen(), which takes one
// detail from a key. Applied often enough, it must leave only a handful of different keys.
template <typename Key, typename Sum, std::size_t kLimit>
class BoundedSums {
 public:
  void add(const Key& key, const Sum& sum) {
    sums_[key] += sum;
    if (sums_.size() <= kLimit) return;
    while (sums_.size() > kLimit * 3 / 4) coarsen_lightest(sums_.size() - kLimit / 2);
  }
  BoundedSums& operator+=(const BoundedSums& other) {
    for (const auto& [key, sum] : other) add(key, sum);
    return *this;
  }

  auto begin() const { return sums_.begin(); }
  auto end() const { return sums_.end(); }
  std::size_t size() const { return sums_.size(); }

 private:
  using Map = absl::flat_hash_map<Key, Sum>;

  void coarsen_lightest(std::size_t count) {
    std::vector<typename Map::iterator> entries;
    entries.reserve(sums_.size());
    for (auto entry = sums_.begin(); entry != sums_.end(); ++entry) entries.push_back(entry);
    std::nth_element(entries.begin(), entries.begin() + static_cast<std::ptrdiff_t>(count),
                     entries.end(),
                     [](auto a, auto b) { return a->second.weight() < b->second.weight(); });
    entries.resize(count);
    std::vector<typename Map::node_type> lightest;
    lightest.reserve(count);
    for (const auto entry : entries) lightest.push_back(sums_.extract(entry));
    for (auto& entry : lightest) {
      entry.key().coarsen();
      sums_[std::move(entry.key())] += entry.mapped();
    }
  }

  Map sums_;
};

}  // namespace iopro
