#include "exporters/traces/timeline/throughput.h"

namespace iopro::timeline {

void Throughput::add(Nanos time, Bytes bytes) {
  constexpr std::size_t kMostSteps = 4096;
  steps_[time / step_] += bytes;
  while (steps_.size() > kMostSteps) {
    step_ *= 2;
    for (const auto& [index, sum] : std::exchange(steps_, {})) steps_[index / 2] += sum;
  }
}

std::vector<std::pair<Nanos, Bytes>> Throughput::levels() const {
  const double steps_a_second = 1e9 / static_cast<double>(step_);
  std::vector<std::pair<Nanos, Bytes>> levels;
  for (const auto& [index, sum] : steps_) {
    levels.emplace_back(index * step_, static_cast<double>(sum) * steps_a_second);
    if (!steps_.contains(index + 1)) levels.emplace_back((index + 1) * step_, 0);
  }
  return levels;
}

}  // namespace iopro::timeline
