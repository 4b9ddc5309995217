// Follows one disk's service: whose requests it has finished, and how long each of them stood
// behind earlier ones inside the device.
#pragma once

#include <array>
#include <utility>

#include "profiler-core/link/latency/blame.h"

namespace iopro::link {

class DiskQueue {
 public:
  struct Behind {
    Nanos time = 0;   // from its issue
    Nanos until = 0;  // the end of the last request that it stood behind
  };

  // Called when the device has finished a request that was issued at `issue`. `run_start` is when
  // the linker began to see the disk's requests.
  Behind finish(const Request& request, Nanos issue, Nanos now, Nanos run_start) {
    const bool first = !std::exchange(any_finished_, true);
    // The first one may stand behind requests from before the run.
    if (request.queue_depth == 1 && (!first || issue - run_start >= now - issue))
      note_time_alone(request.extent, now - issue);
    return now - issue < kShortestDelay ? Behind{} : finish_slow(request, issue, now);
  }

  History served;
  int issued = 0;  // how many requests are at the driver

 private:
  static constexpr int kSizes = 12;  // powers of two from one page on
  using TimesBySize = std::array<Nanos, kSizes>;

  struct Finished {
    Nanos issue;
    Nanos end;
  };

  [[gnu::noinline]] Behind finish_slow(const Request& request, Nanos issue, Nanos now);
  void note_time_alone(const Extent& extent, Nanos time);
  Nanos time_alone(const Extent& extent) const;
  static int size_class(Bytes size);
  static int kind_of(IoType type);

  // Both times rise along it. A request is dropped once an earlier one ends after it.
  std::vector<Finished> finished_;
  // How long reads, writes and the rest have lately taken on an idle disk. It is 0 if not known.
  std::array<TimesBySize, 3> alone_{};
  bool any_finished_ = false;
};

}  // namespace iopro::link
