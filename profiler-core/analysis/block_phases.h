// The phases of the block layer and its merges, counted as btt counts them. The letters are
// blktrace's: Queued, Got a request, Inserted into the scheduler, issued to the Driver, Completed.
#pragma once

#include <array>
#include <map>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/histogram.h"

namespace iopro {

class BlockPhases final : public Aggregator {
 public:
  // btt leaves flushes out, so their time from issue to completion is kept apart.
  enum Step : std::uint8_t { kQ2G, kG2I, kI2D, kD2C, kQ2C, kFlush, kSteps };
  struct Disk {
    std::array<Histogram, kSteps> times;
    Histogram request_sizes;
    std::int64_t bios = 0;
    std::int64_t merged_bios = 0;
  };

  std::map<DeviceId, Disk> disks;

  void bio(const Bio& row) override;
  void transfer(const Transfer& row) override;
  bool can_forget() const override { return true; }

 private:
  void clear() override { disks.clear(); }
};

}  // namespace iopro
