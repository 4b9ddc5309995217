// How much of each disk was touched, counting each sector once.
#pragma once

#include <map>
#include <vector>

#include "profiler-core/analysis/aggregator.h"

namespace iopro {

class WorkingSets final : public Aggregator {
 public:
  struct Row {
    DeviceId device{};
    Bytes read = 0;
    Bytes written = 0;
    Bytes either = 0;
    Bytes transferred = 0;  // with every repeat
  };

  void transfer(const Transfer& row) override;
  bool can_forget() const override { return true; }
  std::vector<Row> rows();

 private:
  // Sorting the runs now and then is much faster than keeping them in a tree.
  class SectorSet {
   public:
    void add(Sector start, Sector end);
    // The size of this set, and of its union with another.
    Bytes bytes();
    Bytes bytes_with(SectorSet& other);

   private:
    using Run = std::pair<Sector, Sector>;
    void merge();

    std::vector<Run> runs_;
    std::size_t next_merge_ = 1 << 16;
  };

  struct Disk {
    SectorSet read;
    SectorSet written;
    Bytes transferred = 0;
  };

  void clear() override { disks_.clear(); }

  std::map<DeviceId, Disk> disks_;
};

}  // namespace iopro
