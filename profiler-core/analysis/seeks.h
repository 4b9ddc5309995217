// How far apart on a disk one I/O and the next are.
#pragma once

#include <map>
#include <utility>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/histogram.h"

namespace iopro {

// Remembers a disk's last I/O, as if the disk had a head.
class DiskHead {
 public:
  struct Move {
    // It does not begin where the last one ended. A disk's first I/O is no seek.
    bool is_seek = false;
    // In sectors, by btt's rule: 0 if the two touch or overlap, from the last one's end going
    // forward, and from its start going back.
    std::int64_t distance = 0;
  };

  Move move_to(Sector lba, Bytes size) {
    const std::int64_t start = raw(lba);
    const std::int64_t end = raw(lba + size);
    const auto touches = [&](std::int64_t sector) { return start_ <= sector && sector <= end_; };
    const std::int64_t distance = start > end_ ? start - end_ : start_ - start;
    const Move move{has_moved_ && start != end_, touches(start) || touches(end) ? 0 : distance};
    has_moved_ = true;
    start_ = start;
    end_ = end;
    return move;
  }

 private:
  bool has_moved_ = false;
  std::int64_t start_ = 0;
  std::int64_t end_ = 0;
};

// Seek distances in the order in which bios were queued, and in which requests were issued.
class SeekStats final : public Aggregator {
 public:
  enum class Order : std::uint8_t { queued, issued };
  struct Seeks {
    DiskHead head;
    Histogram distances;
  };

  std::map<std::pair<DeviceId, Order>, Seeks> disks;

  Wants wants() const override { return kWantBlockActions; }
  bool can_forget() const override { return true; }

  void block_action(const BlockAction& row) override {
    const Extent& extent = row.extent;
    if (row.action != 'Q' && row.action != 'D') return;
    if (extent.size == 0 || extent.lba == Sector::none) return;
    Seeks& seeks = disks[{extent.device, row.action == 'D' ? Order::issued : Order::queued}];
    seeks.distances.add(seeks.head.move_to(extent.lba, extent.size).distance);
  }

 private:
  void clear() override { disks.clear(); }
};

}  // namespace iopro
