// How long calls took: by type, by layer, and the slowest. The recorder's own are left out: its
// closing sync would often be the slowest of all.
#pragma once

#include <absl/container/btree_map.h>

#include <array>

#include "exporters/common/histogram.h"
#include "exporters/views/report/ranking.h"
#include "profiler-core/model/sink.h"

namespace iopro {

class CallStats : public Sink {
 public:
  struct OfType {
    Histogram latency;
    std::int64_t failed = 0;
    std::array<Nanos, kLayers> layers{};
  };

  explicit CallStats(std::size_t slowest_kept) : slowest(slowest_kept) {}

  absl::btree_map<TextId, OfType> types;
  std::array<Histogram, kLayers> layers;  // of the calls that spent any time there
  Nanos flush = 0;
  Nanos others = 0;
  Largest<Call> slowest;

  Histogram latency() const {
    Histogram all;
    for (const auto& [type, calls] : types) all.merge(calls.latency);
    return all;
  }

  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void call(const Call& row) override {
    if (row.end == kNone || catalog_->actors[row.actor].recorder) return;
    OfType& type = types[row.type];
    type.latency.add(row.end - row.start);
    type.failed += row.result < 0 ? 1 : 0;
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      const Nanos time = row.latency.layers[layer];
      if (time == 0) continue;
      layers[layer].add(time);
      type.layers[layer] += time;
    }
    flush += row.latency.flush;
    others += row.latency.others;
    slowest.offer(row.latency.storage, row);
  }

 private:
  const Catalog* catalog_ = nullptr;
};

}  // namespace iopro
