#include "profiler-core/analysis/call_time.h"

#include <algorithm>
#include <map>

namespace iopro {

Layer main_layer(const std::array<Nanos, kLayers>& layers) {
  return static_cast<Layer>(std::ranges::max_element(layers) - layers.begin());
}

const Wait* wait_around(const CallEvidence& call, const Phase& phase) {
  if (!phase.waiting) return nullptr;
  auto after = std::ranges::upper_bound(call.waits, phase.start, {}, &Wait::start);
  // A wait of no length only ties the call to a request that was already done.
  while (after != call.waits.begin() && std::prev(after)->end == std::prev(after)->start) --after;
  return after == call.waits.begin() ? nullptr : &*std::prev(after);
}

bool is_plain_io(const Wait* wait) {
  if (wait == nullptr) return true;
  if (wait->kind == WaitKind::gc ||
      (wait->kind >= WaitKind::daemon && wait->kind <= WaitKind::idle)) {
    return false;
  }
  return wait->kind >= WaitKind::bio || wait->kind <= WaitKind::fast_commit;
}

TimeSpent most_time_spent(const CallEvidence& call) {
  std::map<std::tuple<bool, CommitId, WaitKind, bool>, TimeSpent> kinds;
  for (const Phase& phase : call.phases) {
    const Wait* wait = wait_around(call, phase);
    const CommitId commit = is_for_commit(wait) ? wait->commit : CommitId::none;
    const bool plain = is_for_commit(wait) ||
                       (is_plain_io(wait) && (wait == nullptr || wait->request != RequestId::none));
    TimeSpent& spent = kinds[{phase.waiting, commit, plain ? WaitKind::bio : wait->kind,
                              !is_for_commit(wait) && plain && phase.flush}];
    const Nanos time = phase.end - phase.start;
    spent.wait = wait;
    spent.waiting = phase.waiting;
    spent.time += time;
    spent.flush += phase.flush ? time : 0;
    spent.others += phase.others;
    spent.layers[raw(phase.layer)] += time;
    if (phase.request != RequestId::none) spent.requests.insert(phase.request);
  }
  const auto main =
      std::ranges::max_element(kinds, {}, [](const auto& entry) { return entry.second.time; });
  return main == kinds.end() ? TimeSpent{} : main->second;
}

}  // namespace iopro
