// How long calls took: by type, by layer, and the slowest.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/histogram.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro {

// Whether a call belongs in figures about time. The recorder's own are left out, as its closing
// sync would often be the slowest of all.
inline bool counts_in_latency(const Call& row, const Catalog& catalog) {
  return row.end != kNone && !catalog.actors[row.actor].recorder;
}

class CallStats final : public Aggregator {
 public:
  struct OfType {
    Histogram latency;
    std::int64_t failed = 0;
    std::array<Nanos, kLayers> layers{};
  };

  explicit CallStats(std::size_t slowest_kept) : slowest(slowest_kept) {}

  std::map<TextId, OfType> types;
  std::array<Histogram, kLayers> layers;  // of the calls that spent any time there
  Nanos flush = 0;
  Nanos others = 0;
  Largest<Call> slowest;

  Histogram latency() const {
    Histogram all;
    for (const auto& [type, calls] : types) all.merge(calls.latency);
    return all;
  }

  std::int64_t page_faults() const {
    std::int64_t faults = 0;
    for (const auto& [type, calls] : types) {
      if (catalog().texts[type].ends_with("_fault")) faults += calls.latency.count();
    }
    return faults;
  }

  void call(const Call& row) override;
  Ignores ignores() const override { return kIgnoreWaits; }
  bool can_run_in_background() const override { return true; }
  bool can_forget() const override { return true; }
  void keep(IdsInUse& ids) const override {
    for (const auto& entry : slowest.entries()) ids.keep(entry.row);
  }

 private:
  void clear() override { *this = CallStats(slowest.limit()); }
  [[gnu::noinline]] OfType& add_type(TextId type);

  std::vector<OfType*> by_type_;  // leads into `types`
};

}  // namespace iopro
