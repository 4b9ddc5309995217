// Converts the monotonic time of perf's samples to the CPU's counter, which the patched kernel's
// events are timed by. NTP keeps changing the ratio of the two, so both are read again and again.
#pragma once

#include <deque>

#include "profiler-core/sources/log/annotator.h"

namespace iopro {

class CounterClock {
 public:
  CounterClock() { read(); }

  // Reads both clocks, and returns the monotonic one.
  Nanos read();
  // For a time shortly before the last reading.
  Instant at(Nanos time) const;

 private:
  std::deque<Instant> readings_;
};

}  // namespace iopro
