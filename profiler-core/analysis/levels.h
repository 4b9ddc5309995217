// How many bytes each stacked device was given, and how many it sent to the devices beneath it.
#pragma once

#include <vector>

#include "profiler-core/analysis/aggregator.h"

namespace iopro {

class Levels final : public Aggregator {
 public:
  struct Traffic {
    Bytes read = 0;
    Bytes written = 0;
    bool operator==(const Traffic&) const = default;
  };
  struct Level {
    DeviceId device{};
    Traffic received;
    Traffic sent;
  };

  // What entered the block layer from above it: from file systems, swap and raw access.
  Traffic entered() const;
  // What stacked devices sent that the trace does not name, as when one is being set up.
  Traffic sent_by_unknown() const { return unknown_; }
  // The stacked devices that moved any bytes. Each comes before those that it lies on.
  std::vector<Level> stacked() const;

  void bio(const Bio& row) override;
  void transfer(const Transfer& row) override;
  bool can_run_in_background() const override { return true; }
  Ignores ignores() const override { return kIgnoreWaits; }
  bool can_forget() const override { return true; }

 private:
  void clear() override { *this = {}; }
  Level& level_of(DeviceId device);
  Level complete(DeviceId device) const;

  std::vector<Level> levels_;  // by DeviceId
  Traffic unknown_;
};

}  // namespace iopro
