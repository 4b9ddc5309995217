// Sorts a call's time by what it was spent on, to find the one thing that took the most.
#pragma once

#include <array>
#include <set>

#include "profiler-core/analysis/evidence.h"

namespace iopro {

Layer main_layer(const std::array<Nanos, kLayers>& layers);

// The wait that a phase is part of, or null if the call was running.
const Wait* wait_around(const CallEvidence& call, const Phase& phase);

inline bool is_for_commit(const Wait* wait) {
  return wait != nullptr && wait->commit != CommitId::none;
}

// Whether the requests that it waited for say all there is to say. If not, the kind of wait matters
// more, as with a lock or a throttle.
bool is_plain_io(const Wait* wait);

// All the time that a call spent on one thing: running, one commit, or one kind of wait.
struct TimeSpent {
  const Wait* wait = nullptr;  // the last of them
  bool waiting = false;
  Nanos time = 0;
  Nanos flush = 0;
  Nanos others = 0;
  std::array<Nanos, kLayers> layers{};
  std::set<RequestId> requests;
};

TimeSpent most_time_spent(const CallEvidence& call);

}  // namespace iopro
