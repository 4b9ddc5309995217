#include "profiler-core/model/sink.h"

#include <algorithm>

namespace iopro {

std::int64_t Summary::stat(std::string_view name) const {
  const auto found = std::ranges::find(stats, name, &Stat::name);
  return found == stats.end() ? 0 : found->value;
}

Wants Tee::wants() const {
  Wants all = 0;
  for (const Sink* sink : sinks_) all |= sink->wants();
  return all;
}

Ignores Tee::ignored_by_all() const {
  Ignores all = ~0U;
  for (const Sink* sink : sinks_) all &= sink->ignores();
  return all;
}

bool Tee::can_forget() const { return std::ranges::all_of(sinks_, &Sink::can_forget); }

void Tee::keep(IdsInUse& ids) const {
  for (const Sink* sink : sinks_) sink->keep(ids);
}

}  // namespace iopro
