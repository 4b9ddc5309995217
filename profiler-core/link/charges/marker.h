// Marks the owners in the linker's slices during a sweep. It also moves the lists of overwritten
// calls that they still refer to into a new store, so that the others end with the old one.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/charges/overwrites.h"

namespace iopro::link {

class SliceMarker {
 public:
  SliceMarker(IdsInUse& marked, Overwrites& overwrites)
      : ids(marked), old_(std::exchange(overwrites, {})), new_(overwrites) {}

  void keep(std::span<Slice> slices);
  // Of each thread and file in the list, only the latest call stays.
  void keep(OverwriteList& list);

  IdsInUse& ids;

 private:
  Overwrites old_;
  Overwrites& new_;
  absl::flat_hash_map<OverwriteList, OverwriteList> moved_;
};

}  // namespace iopro::link
