// The block layer's phases, merges and seeks, counted as btt counts them.
#include <cmath>

#include "exporters/views/report/parts.h"

namespace iopro::report {

void write_phases(Page& page, const Findings& found, BlockPhases& block) {
  static constexpr std::array<std::pair<std::string_view, const char*>, BlockPhases::kSteps> kNames{
      {{"Q2G", "getting a request"},
       {"G2I", "plugged"},
       {"I2D", "in the scheduler"},
       {"D2C", "driver and device"},
       {"Q2C", "all of it"},
       {"flush", "D2C; not in btt"}}};
  auto& phases = page.table("phases", "",
                            {{"device", "device", Align::name},
                             {"phase", "phase", Align::left},
                             {"", " ", Align::left},
                             {"min_ns", "min"},
                             {"mean_ns", "mean"},
                             {"p99_ns", ""},
                             {"max_ns", "max"},
                             {"count", "count"}});
  auto& merges = page.table("merges", "",
                            {{"device", "device", Align::name},
                             {"bios", "bios"},
                             {"merged", "merged"},
                             {"requests", "requests"},
                             {"ratio", "ratio"},
                             {"min_bytes", "min size"},
                             {"mean_bytes", "mean"},
                             {"max_bytes", "max"},
                             {"bytes", ""}});
  for (const auto& [device, disk] : block.disks) {
    for (std::size_t step = 0; step < BlockPhases::kSteps; ++step) {
      const Histogram& times = disk.times[step];
      if (times.count() == 0) continue;
      phases.add({found.device(device), Value::name(kNames[step].first),
                  Value::label(kNames[step].second), Value::time(times.min()),
                  Value::time(std::llround(times.mean())), Value::time(times.percentile(99)),
                  Value::time(times.max()), Value::count(times.count())});
    }
    const Histogram& sizes = disk.request_sizes;
    if (sizes.count() == 0) continue;
    merges.add({found.device(device), Value::count(disk.bios), Value::count(disk.merged_bios),
                Value::count(sizes.count()), Value::ratio(disk.bios, sizes.count()),
                Value::size(sizes.min()), Value::size(sizes.sum() / sizes.count()),
                Value::size(sizes.max()), Value::size(sizes.sum())});
  }
}

void write_seeks(Page& page, const Findings& found, SeekStats& seeks) {
  auto& table = page.table("seeks", "Seeks: sectors from one I/O to the next",
                           {{"device", "device", Align::name},
                            {"order", "as", Align::left},
                            {"count", "count"},
                            {"sequential_share", "sequential"},
                            {"mean_sectors", "mean"},
                            {"median_sectors", "median"},
                            {"max_sectors", "max"}});
  for (const auto& [key, disk] : seeks.disks) {
    const Histogram& distances = disk.distances;
    table.add({found.device(key.first),
               Value::name(key.second == SeekStats::Order::issued ? "issued" : "queued"),
               Value::count(distances.count()),
               Value::share(distances.by_power_of_two().front(), distances.count()),
               Value::number(distances.mean()), Value::count(distances.percentile(50)),
               Value::count(distances.max())});
  }
}

}  // namespace iopro::report
