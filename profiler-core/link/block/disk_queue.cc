#include "profiler-core/link/block/disk_queue.h"

#include <bit>

namespace iopro::link {
namespace {

constexpr std::size_t kMostFinished = 65536;
// Each new measurement has this small a part in the average.
constexpr Nanos kAveragedOver = 8;

}  // namespace

int DiskQueue::size_class(Bytes size) {
  constexpr Bytes kTwoPages = 8192;
  return std::min<int>(std::bit_width(static_cast<std::uint64_t>(size / kTwoPages)), kSizes - 1);
}

int DiskQueue::kind_of(IoType type) {
  if (type == IoType::read) return 0;
  return type == IoType::write ? 1 : 2;
}

void DiskQueue::note_time_alone(const Extent& extent, Nanos time) {
  Nanos& average = alone_[kind_of(extent.type)][size_class(extent.size)];
  average = average == 0 ? time : average + (time - average) / kAveragedOver;
}

// If no such request has had the disk to itself, the most similar one that has stands in for it.
Nanos DiskQueue::time_alone(const Extent& extent) const {
  const int kind = kind_of(extent.type);
  const int size = size_class(extent.size);
  const auto of_size = [&](int other) {
    for (const int each : {kind, 0, 1}) {
      if (alone_[each][other] != 0) return alone_[each][other];
    }
    return Nanos{0};
  };
  for (int smaller = size; smaller >= 0; --smaller) {
    if (const Nanos time = of_size(smaller)) return time;
  }
  for (int larger = size + 1; larger < kSizes; ++larger) {
    if (const Nanos time = of_size(larger)) return time;
  }
  return 0;
}

// A device may work on many requests at once. So being in it together with an earlier request
// counts only for as much as the request took longer than it would have alone.
DiskQueue::Behind DiskQueue::finish_slow(const Request& request, Nanos issue, Nanos now) {
  while (!finished_.empty() && finished_.back().issue > issue) finished_.pop_back();
  const Nanos until = finished_.empty() ? 0 : finished_.back().end;
  if (finished_.size() == kMostFinished)
    finished_.erase(finished_.begin(), finished_.begin() + kMostFinished / 2);
  finished_.push_back({issue, now});
  if (until <= issue) return {};
  const Nanos alone = time_alone(request.extent);
  const Nanos time = std::min(until, now - alone) - issue;
  return {time >= std::max(kShortestDelay, alone / 2) ? time : 0, until};
}

}  // namespace iopro::link
