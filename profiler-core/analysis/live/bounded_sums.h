// Sums by name that never outgrow a limit, and still add up to the whole.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/analysis/folding.h"

namespace iopro {

// Past the limit, the entries of least Sum::weight() are merged by Key::coarsen(), which takes one
// detail from a key. Applied often enough, it must leave only a handful of different keys.
template <typename Key, typename Sum, std::size_t kLimit>
class BoundedSums {
 public:
  void add(const Key& key, const Sum& sum) {
    sums_[key] += sum;
    if (sums_.size() <= kLimit) return;
    fold_lightest(sums_, kLimit * 3 / 4, [](Key lighter) {
      lighter.coarsen();
      return lighter;
    });
  }
  BoundedSums& operator+=(const BoundedSums& other) {
    for (const auto& [key, sum] : other) add(key, sum);
    return *this;
  }

  auto begin() const { return sums_.begin(); }
  auto end() const { return sums_.end(); }
  std::size_t size() const { return sums_.size(); }

 private:
  absl::flat_hash_map<Key, Sum> sums_;
};

}  // namespace iopro
