#include "profiler-core/analysis/histogram.h"

#include <cmath>

namespace iopro {

void Histogram::grow(std::size_t buckets) { buckets_.resize(buckets); }

void Histogram::merge(const Histogram& other) {
  buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
  for (std::size_t i = 0; i < other.buckets_.size(); ++i) {
    buckets_[i].count += other.buckets_[i].count;
    buckets_[i].largest = std::max(buckets_[i].largest, other.buckets_[i].largest);
  }
  count_ += other.count_;
  sum_ += other.sum_;
  min_ = std::min(min_, other.min_);
}

std::int64_t Histogram::sum() const {
  return static_cast<std::int64_t>(std::min<Wide>(sum_, 9e18));
}

std::int64_t Histogram::percentile(double percent) const {
  // 99.9% of 1,000 must be rank 999, although the product is a hair above it.
  auto rank = std::llround(std::ceil(percent / 100 * static_cast<double>(count_) - 1e-6));
  if (rank <= 1) return min();
  for (const Bucket& bucket : buckets_) {
    rank -= bucket.count;
    if (rank <= 0) return bucket.largest;
  }
  return max();
}

std::vector<std::int64_t> Histogram::by_power_of_two() const {
  std::vector<std::int64_t> counts;
  for (const Bucket& bucket : buckets_) {
    if (bucket.count == 0) continue;
    counts.resize(std::bit_width(static_cast<std::uint64_t>(bucket.largest)) + 1);
    counts.back() += bucket.count;
  }
  return counts;
}

}  // namespace iopro
