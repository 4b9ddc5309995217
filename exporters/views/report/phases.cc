// The block layer's phases, merges and seeks, counted as btt counts them.
#include <cmath>
#include <map>

#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

class Phases : public GatheringPart<> {
 public:
  void bio(const Bio& row) override {
    if (row.extent.size == 0) return;
    Disk& disk = disks_[row.extent.device];
    ++disk.bios;
    if (row.end != kNone) disk.times[kQ2C].add(row.end - row.start);
  }

  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> /*commands*/) override {
    Disk& disk = disks_[row.extent.device];
    const auto add = [&](Step step, Nanos from, Nanos to, std::int64_t times = 1) {
      if (from != kNone && to != kNone && times > 0) disk.times[step].add(to - from, times);
    };
    if (row.extent.type == IoType::flush) add(kFlush, row.issue, row.end);
    if (row.extent.size == 0) return;
    disk.sizes.add(row.extent.size);
    disk.merged += std::max<std::int64_t>(0, std::ssize(bios) - 1);
    if (bios.empty()) return add(kD2C, row.issue, row.end);
    if (row.issue != kNone) add(kQ2G, row.queued, row.start);
    add(kG2I, row.start, row.inserted);
    add(kI2D, row.inserted, row.issue);
    add(kD2C, row.issue, row.end, std::ssize(bios));
  }

  void write(Page& page, const Findings& found) override {
    static constexpr std::array<std::pair<std::string_view, const char*>, kSteps> kNames{
        {{"Q2G", "getting a request"},
         {"G2I", "plugged"},
         {"I2D", "in the scheduler"},
         {"D2C", "driver and device"},
         {"Q2C", "all of it"},
         {"flush", "D2C; not in btt"}}};
    auto& phases = page.grid("phases", "",
                             {{"device", "device", Align::name},
                              {"phase", "phase", Align::left},
                              {"", " ", Align::left},
                              {"min_ns", "min"},
                              {"mean_ns", "mean"},
                              {"p99_ns", ""},
                              {"max_ns", "max"},
                              {"count", "count"}});
    auto& merges = page.grid("merges", "",
                             {{"device", "device", Align::name},
                              {"bios", "bios"},
                              {"merged", "merged"},
                              {"requests", "requests"},
                              {"ratio", "ratio"},
                              {"min_bytes", "min size"},
                              {"mean_bytes", "mean"},
                              {"max_bytes", "max"},
                              {"bytes", ""}});
    for (const auto& [device, disk] : disks_) {
      for (std::size_t step = 0; step < kSteps; ++step) {
        const Histogram& times = disk.times[step];
        if (times.count() == 0) continue;
        phases.add({found.device(device),
                    Value::name(kNames[step].first),
                    {kNames[step].second},
                    Value::time(times.min()),
                    Value::time(std::llround(times.mean())),
                    Value::time(times.percentile(99)),
                    Value::time(times.max()),
                    Value::count(times.count())});
      }
      const Histogram& sizes = disk.sizes;
      if (sizes.count() == 0) continue;
      merges.add({found.device(device), Value::count(disk.bios), Value::count(disk.merged),
                  Value::count(sizes.count()), Value::ratio(disk.bios, sizes.count()),
                  Value::size(sizes.min()), Value::size(sizes.sum() / sizes.count()),
                  Value::size(sizes.max()), Value::size(sizes.sum())});
    }
  }

 private:
  enum Step : std::uint8_t { kQ2G, kG2I, kI2D, kD2C, kQ2C, kFlush, kSteps };
  struct Disk {
    std::array<Histogram, kSteps> times;
    Histogram sizes;
    std::int64_t bios = 0;
    std::int64_t merged = 0;
  };
  std::map<DeviceId, Disk> disks_;
};

class Seeks : public GatheringPart<> {
 public:
  Wants wants() const override { return kWantBlockActions; }

  void block_action(const BlockAction& row) override {
    const Extent& extent = row.extent;
    if ((row.action != 'Q' && row.action != 'D') || extent.size == 0 || extent.lba == Sector::none)
      return;
    Head& head = heads_[{extent.device, row.action == 'D'}];
    const std::int64_t start = raw(extent.lba);
    const std::int64_t end = raw(extent.lba + extent.size);
    // btt measures between the nearer edges going forward, and between the starts going back.
    const auto touches = [&](std::int64_t sector) {
      return head.start <= sector && sector <= head.end;
    };
    const std::int64_t distance = start > head.end ? start - head.end : head.start - start;
    head.distances.add(touches(start) || touches(end) ? 0 : distance);
    head.start = start;
    head.end = end;
  }

  void write(Page& page, const Findings& found) override {
    auto& grid = page.grid("seeks", "Seeks: sectors from one I/O to the next",
                           {{"device", "device", Align::name},
                            {"order", "as", Align::left},
                            {"count", "count"},
                            {"sequential_share", "sequential"},
                            {"mean_sectors", "mean"},
                            {"median_sectors", "median"},
                            {"max_sectors", "max"}});
    for (const auto& [key, head] : heads_) {
      const Histogram& distances = head.distances;
      grid.add({found.device(key.first), Value::name(key.second ? "issued" : "queued"),
                Value::count(distances.count()),
                Value::share(distances.by_power_of_two().front(), distances.count()),
                Value::number(distances.mean()), Value::count(distances.percentile(50)),
                Value::count(distances.max())});
    }
  }

 private:
  struct Head {
    std::int64_t start = 0;
    std::int64_t end = 0;
    Histogram distances;
  };
  std::map<std::pair<DeviceId, bool>, Head> heads_;
};

}  // namespace

std::unique_ptr<Part> make_phases() { return std::make_unique<Phases>(); }
std::unique_ptr<Part> make_seeks() { return std::make_unique<Seeks>(); }

}  // namespace iopro::report
