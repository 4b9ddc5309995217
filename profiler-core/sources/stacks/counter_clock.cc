#include "profiler-core/sources/stacks/counter_clock.h"

#include <algorithm>

#include "profiler-core/sources/processes/watcher_thread.h"
#include "profiler-core/sources/stacks/registers.h"

namespace iopro {

Nanos CounterClock::read() {
  constexpr int kTries = 5;
  constexpr std::size_t kReadingsKept = 4096;
  // An interrupt may come between the two clocks, so the quickest try counts.
  Instant best;
  std::uint64_t quickest = UINT64_MAX;
  for (int count = 0; count < kTries; ++count) {
    const std::uint64_t before = read_cpu_counter();
    const Nanos time = monotonic_now();
    const std::uint64_t taken = read_cpu_counter() - before;
    if (taken < quickest) {
      quickest = taken;
      best = {time, before + taken / 2};
    }
  }
  if (readings_.empty() || best.ns > readings_.back().ns) readings_.push_back(best);
  if (readings_.size() > kReadingsKept) readings_.pop_front();
  return best.ns;
}

Instant CounterClock::at(Nanos time) const {
  auto after = readings_.end() - 1;
  while (after != readings_.begin() && after[-1].ns >= time) --after;
  if (after == readings_.begin()) return {time, after->counter};
  const Instant& before = after[-1];
  const double part =
      static_cast<double>(time - before.ns) / static_cast<double>(after->ns - before.ns);
  return {time, before.counter + static_cast<std::uint64_t>(
                                     part * static_cast<double>(after->counter - before.counter))};
}

}  // namespace iopro
