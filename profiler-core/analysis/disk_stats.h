// What each disk did, and how long it took.
#pragma once

#include <array>
#include <deque>
#include <limits>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/histogram.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro {

inline constexpr std::array kIoTypes{IoType::read,    IoType::write,        IoType::flush,
                                     IoType::discard, IoType::write_zeroes, IoType::passthrough,
                                     IoType::other};

class DiskStats final : public Aggregator {
 public:
  struct OfType {
    Histogram size;
    Histogram latency;
    std::int64_t failed = 0;
  };
  struct Disk {
    std::array<OfType, kIoTypes.size()> types;
    Histogram depth;
  };
  struct Entry {
    DeviceId device;
    IoType type;
    const OfType* stats;
  };

  explicit DiskStats(std::size_t slowest_kept) : slowest(slowest_kept) {}

  std::deque<Disk> disks;  // by DeviceId
  Largest<Request> slowest;
  // These three count the transfers of leaf disks.
  std::int64_t requests = 0;
  std::int64_t failed = 0;
  std::int64_t untimed = 0;

  // Each type of I/O that each disk saw.
  std::vector<Entry> entries() const;
  // From the first I/O of any disk to the last: what rates are measured over.
  Nanos active_time() const { return last_ > first_ ? last_ - first_ : 0; }

  void transfer(const Transfer& row) override;
  Ignores ignores() const override { return kIgnoreWaits; }
  bool can_run_in_background() const override { return true; }
  bool can_forget() const override { return true; }
  void keep(IdsInUse& ids) const override {
    for (const auto& entry : slowest.entries()) ids.keep(entry.row);
  }

 private:
  void clear() override { *this = DiskStats(slowest.limit()); }

  Nanos first_ = std::numeric_limits<Nanos>::max();
  Nanos last_ = 0;
};

}  // namespace iopro
