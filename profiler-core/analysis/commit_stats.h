// Journal commits: why they happened, and what they cost.
#pragma once

#include <map>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/histogram.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro {

class CommitStats final : public Aggregator {
 public:
  struct Group {
    Histogram sizes;
    Histogram times;
  };

  std::map<std::pair<DeviceId, CommitReason>, Group> groups;
  Largest<Commit> slowest{1000};

  void commit(const Commit& row) override {
    if (!row.has_begun()) return;
    Group& group = groups[{row.device, row.reason}];
    group.sizes.add(row.bytes);
    if (row.start == kNone || row.end == kNone) return;
    group.times.add(row.end - row.start);
    slowest.offer(row.end - row.start, row);
  }
  bool can_forget() const override { return true; }

 private:
  void clear() override { *this = {}; }
};

}  // namespace iopro
