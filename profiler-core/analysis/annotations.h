// The gaps in a trace, and the marks that users put into it.
#pragma once

#include <vector>

#include "profiler-core/analysis/aggregator.h"

namespace iopro {

class Annotations final : public Aggregator {
 public:
  std::vector<Gap> gaps;
  std::vector<Mark> marks;

  void gap(const Gap& row) override { gaps.push_back(row); }
  void mark(const Mark& row) override { marks.push_back(row); }
  bool can_forget() const override { return true; }
  void keep(IdsInUse& ids) const override {
    for (const Mark& row : marks) ids.keep(row.actor);
  }

 private:
  void clear() override { *this = {}; }
};

}  // namespace iopro
