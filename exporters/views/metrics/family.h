// One metric in Prometheus' text format, with a bounded number of series.
#pragma once

#include <array>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "profiler-core/model/kinds.h"
#include "profiler-core/model/units.h"

namespace iopro::metrics {

// The upper bounds of a histogram's buckets.
inline constexpr std::array<Nanos, 12> kBucketBounds{
    10'000,     100'000,     300'000,     1'000'000,     3'000'000,     10'000'000,
    30'000'000, 100'000'000, 300'000'000, 1'000'000'000, 3'000'000'000, 10'000'000'000};

struct Series {
  // Bytes, nanoseconds or events. For a histogram, it is the sum.
  std::int64_t value = 0;
  // A histogram's calls in each bucket and above the last, or the time in each layer.
  std::array<std::int64_t, kBucketBounds.size() + 1> parts{};
  Nanos last_used = 0;
  bool is_other = false;

  void observe(Nanos time) {
    std::size_t bucket = 0;
    while (bucket < kBucketBounds.size() && time > kBucketBounds[bucket]) ++bucket;
    ++parts[bucket];
    value += time;
  }
};

struct Label {
  std::string_view name;
  std::string_view value;  // arbitrary bytes
  bool is_open = false;    // there is no end to its values, so past the limit it becomes `other`
};

class Family {
 public:
  // In a family of `layers`, each Series stands for one series per layer.
  enum class Kind : std::uint8_t { count, seconds, layers, histogram };

  Family(std::string_view name, std::string_view help, Kind kind, std::size_t limit)
      : name_(name), help_(help), kind_(kind), limit_(limit) {}

  // The reference lasts until make_room().
  Series& series(std::initializer_list<Label> labels, Nanos now);
  // If the family is full, removes the series that have stood still for an hour. They are not added
  // to `other`, where they would look like a burst of I/O.
  void make_room(Nanos now);
  void write(std::string& text) const;

 private:
  std::string_view name_;
  std::string_view help_;
  Kind kind_;
  std::size_t limit_;
  std::map<std::string, Series> series_;  // by their labels, as they are written
};

}  // namespace iopro::metrics
