// Bytes a second over time, in steps that widen so that there are never many.
#pragma once

#include <absl/container/btree_map.h>

#include <utility>
#include <vector>

#include "profiler-core/model/units.h"

namespace iopro::timeline {

class Throughput {
 public:
  void add(Nanos time, Bytes bytes);
  // Each time from which a new rate holds.
  std::vector<std::pair<Nanos, Bytes>> levels() const;

 private:
  Nanos step_ = 1'000'000;
  absl::btree_map<std::int64_t, Bytes> steps_;
};

}  // namespace iopro::timeline
