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

}  // namespace iopro
