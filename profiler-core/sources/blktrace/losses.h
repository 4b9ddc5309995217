// The stretches of time in which some of a disk's records were lost, and what follows from them
// for two records that seem to belong together.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profiler-core/model/units.h"

namespace iopro::blktrace {

struct Loss {
  Nanos start = 0;
  Nanos end = 0;
  std::int64_t records = 0;
};

class Losses {
 public:
  Losses() = default;
  // They may overlap, as each CPU has its own, and come in any order.
  explicit Losses(std::vector<Loss> losses);

  // The most records that can have been lost between the two times.
  std::int64_t records_between(Nanos from, Nanos to) const;

  // One long wait could also be two short ones: the first lost its end soon after `from`, and the
  // second lost its start shortly before `to`. This is the least that the longer of the two took,
  // or kNone if too few records were lost.
  Nanos hidden_wait(Nanos from, Nanos to) const;

 private:
  struct Span {
    Nanos start;
    Nanos end;
    std::int64_t records_before;
    std::int64_t records_to_end;
  };

  std::span<const Span> overlapping(Nanos from, Nanos to) const;

  std::vector<Span> spans_;  // disjoint, and in order of time
};

}  // namespace iopro::blktrace
