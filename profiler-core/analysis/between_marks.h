// Totals for each stretch of time from one mark to the next. A call counts where it began, and a
// transfer where it was queued.
#pragma once

#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/usage.h"

namespace iopro {

class BetweenMarks final : public Aggregator {
 public:
  struct Stretch {
    Nanos start = kNone;  // none for the first, which begins with the trace and has no mark
    std::string mark;
    Usage usage;
    std::int64_t flushes = 0;
  };

  std::vector<Stretch> stretches{1};

  void mark(const Mark& row) override { stretches.push_back({row.time, row.text}); }
  void call(const Call& row) override { at(row.start).usage.add(row); }
  void transfer(const Transfer& row) override;
  bool can_forget() const override { return true; }

 private:
  void clear() override { stretches = {{stretches.back().start, stretches.back().mark}}; }
  Stretch& at(Nanos time);
};

}  // namespace iopro
