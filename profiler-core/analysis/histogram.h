// Percentiles of any number of values in bounded memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

namespace iopro {

// A percentile is always one of the values added, and within 1% of the true one.
class Histogram {
 public:
  // A value below 0 counts as 0.
  void add(std::int64_t value, std::int64_t times = 1) {
    const auto bits = static_cast<std::uint64_t>(std::max<std::int64_t>(value, 0));
    // The XOR subtracts from 63, in the form that compilers make one instruction of.
    const std::uint64_t shift = (std::countl_zero(bits | 1U << kBits) ^ 63U) - kBits;
    const std::size_t index = (shift << kBits) + (bits >> shift);
    if (index >= buckets_.size()) [[unlikely]] {
      grow(index + 1);
    }
    Bucket& bucket = buckets_[index];
    bucket.count += times;
    bucket.largest = std::max(bucket.largest, static_cast<std::int64_t>(bits));
    count_ += times;
    sum_ += Wide{bits} * static_cast<std::uint64_t>(times);
    min_ = std::min(min_, static_cast<std::int64_t>(bits));
  }
  void merge(const Histogram& other);

  // All are 0 while it is empty.
  std::int64_t count() const { return count_; }
  std::int64_t sum() const;
  double mean() const {
    return count_ == 0 ? 0 : static_cast<double>(sum_) / static_cast<double>(count_);
  }
  std::int64_t min() const { return count_ == 0 ? 0 : min_; }
  std::int64_t max() const { return count_ == 0 ? 0 : buckets_.back().largest; }
  // By nearest rank; `percent` is from 0 to 100.
  std::int64_t percentile(double percent) const;

  // Entry 0 counts the zeros, and entry N the values from 2^(N-1) up to 2^N - 1.
  std::vector<std::int64_t> by_power_of_two() const;

 private:
  using Wide = unsigned __int128;
  static constexpr int kBits = 7;
  struct Bucket {
    std::int64_t count = 0;
    std::int64_t largest = 0;
  };

  [[gnu::noinline]] void grow(std::size_t buckets);

  std::vector<Bucket> buckets_;
  std::int64_t count_ = 0;
  Wide sum_ = 0;
  std::int64_t min_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace iopro
