#include "profiler-core/analysis/call_stats.h"

#include <bit>

namespace iopro {

CallStats::OfType& CallStats::add_type(TextId type) {
  if (raw(type) >= by_type_.size()) by_type_.resize(raw(type) + 1);
  return *(by_type_[raw(type)] = &types[type]);
}

void CallStats::call(const Call& row) {
  if (!counts_in_latency(row, catalog())) return;
  OfType* known = raw(row.type) < by_type_.size() ? by_type_[raw(row.type)] : nullptr;
  OfType& type = known != nullptr ? *known : add_type(row.type);
  type.latency.add(row.end - row.start);
  type.failed += row.result < 0 ? 1 : 0;
  // Which layers have any time differs from call to call, so a branch on each would be
  // mispredicted.
  unsigned with_time = 0;
  for (std::size_t layer = 0; layer < kLayers; ++layer) {
    with_time |= (row.latency.layers[layer] != 0 ? 1U : 0U) << layer;
  }
  for (; with_time != 0; with_time &= with_time - 1) {
    const auto layer = static_cast<std::size_t>(std::countr_zero(with_time));
    layers[layer].add(row.latency.layers[layer]);
    type.layers[layer] += row.latency.layers[layer];
  }
  flush += row.latency.flush;
  others += row.latency.others;
  if (slowest.would_keep(row.latency.storage)) slowest.offer(row.latency.storage, row);
}

}  // namespace iopro
