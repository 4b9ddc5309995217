#include "profiler-core/analysis/between_marks.h"

#include <algorithm>

namespace iopro {

BetweenMarks::Stretch& BetweenMarks::at(Nanos time) {
  return *std::prev(
      std::ranges::upper_bound(stretches.begin() + 1, stretches.end(), time, {}, &Stretch::start));
}

void BetweenMarks::transfer(const Transfer& row) {
  if (!row.on_leaf_disk()) return;
  const IoType type = row.request.extent.type;
  Stretch& stretch = at(row.request.queued);
  if (type == IoType::flush) ++stretch.flushes;
  if (!moves_bytes(type)) return;
  for (const Cause& cause : row.causes) stretch.usage.add(type, cause.charge.io_class, cause.bytes);
}

}  // namespace iopro
