#include "profiler-core/link/charges/marker.h"

#include <absl/container/flat_hash_set.h>

#include <ranges>

namespace iopro::link {

void SliceMarker::keep(std::span<Slice> slices) {
  for (Slice& slice : slices) {
    ids.keep(slice.charge);
    if (slice.overwritten != OverwriteList::none) keep(slice.overwritten);
  }
}

void SliceMarker::keep(OverwriteList& list) {
  OverwriteList& copy = moved_[list];
  if (copy == OverwriteList::none) {
    absl::flat_hash_set<std::pair<ActorId, Target>> seen;
    Slices latest;
    while (list != OverwriteList::none) {
      const Slice entry = old_.first(list);
      if (seen.emplace(entry.charge.actor, entry.charge.target).second) latest.push_back(entry);
      list = entry.overwritten;
    }
    for (const Slice& entry : std::views::reverse(latest)) {
      ids.keep(entry.charge);
      copy = new_.add(copy, entry.charge, entry.file_offset);
    }
  }
  list = copy;
}

}  // namespace iopro::link
