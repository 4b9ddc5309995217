// Each disk's rates, percentiles and working set.
#include <fmt/format.h>

#include <map>

#include "exporters/common/units.h"
#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

Value percentile(const Histogram& times, double percent) {
  return times.count() == 0 ? Value{} : Value::time(times.percentile(percent));
}

// A set of sectors. Sorting now and then is much faster than keeping a tree.
class Sectors {
 public:
  void add(Sector start, Sector end) {
    runs_.emplace_back(start, end);
    if (runs_.size() >= next_merge_) merge();
  }
  void add(const Sectors& other) {
    for (const auto& [start, end] : other.runs_) add(start, end);
  }
  Bytes bytes() {
    merge();
    Bytes sum = 0;
    for (const auto& [start, end] : runs_) sum += end - start;
    return sum;
  }

 private:
  void merge() {
    std::ranges::sort(runs_, {}, &Run::first);
    std::size_t kept = 0;
    for (const Run& run : runs_) {
      if (kept > 0 && run.first <= runs_[kept - 1].second) {
        runs_[kept - 1].second = std::max(runs_[kept - 1].second, run.second);
      } else {
        runs_[kept++] = run;
      }
    }
    runs_.resize(kept);
    next_merge_ = std::max(next_merge_, 2 * kept);
  }

  using Run = std::pair<Sector, Sector>;
  std::vector<Run> runs_;
  std::size_t next_merge_ = 1 << 16;
};

class WorkingSet : public GatheringPart<TransferSink> {
 public:
  void write(Page& page, const Findings& found) override {
    auto& grid = page.grid("working_sets",
                           "Working set: each sector counts once, however often it was touched",
                           {{"device", "device", Align::name},
                            {"read_bytes", "read"},
                            {"written_bytes", "written"},
                            {"bytes", "either"},
                            {"share_of_disk", "of the disk"},
                            {"touches", "touches each"}});
    for (auto& [device, disk] : disks_) {
      const Bytes read = disk.read.bytes();
      const Bytes written = disk.written.bytes();
      disk.read.add(disk.written);
      const Bytes either = disk.read.bytes();
      grid.add({found.device(device), Value::size(read), Value::size(written), Value::size(either),
                Value::share(either, std::max<Bytes>(0, found.catalog.devices[device].size)),
                Value::ratio(disk.transferred, either)});
    }
  }

 private:
  struct Disk {
    Sectors read;
    Sectors written;
    Bytes transferred = 0;
  };

  void transfer(const Transfer& row) override {
    const Extent& extent = row.extent;
    if (extent.lba == Sector::none || !moves_bytes(extent.type)) return;
    Disk& disk = disks_[extent.device];
    (extent.type == IoType::read ? disk.read : disk.written)
        .add(extent.lba, extent.lba + extent.size);
    disk.transferred += extent.size;
  }

  std::map<DeviceId, Disk> disks_;
};

}  // namespace

void write_throughput(Page& page, const Findings& found) {
  const Nanos time = found.disks.active_time();
  const auto if_brief = [&](const char* heading) { return found.brief ? heading : ""; };
  const auto if_full = [&](const char* heading) { return found.brief ? "" : heading; };
  page.fact("active_ns", Value::time(time));
  auto& grid = page.grid(
      "devices",
      found.brief
          ? ""
          : fmt::format("Rates over the {} from the first I/O to the last", show_time(time)),
      {{"device", "device", Align::name},
       {"leaf", ""},
       {"type", "type", Align::left},
       {"requests", "count"},
       {"bytes", "size"},
       {"iops", "IOPS"},
       {"bytes_per_second", if_full("bandwidth")},
       {"mean_bytes", if_full("mean size")},
       {"failed", if_full("failed")},
       {"p50_ns", if_brief("p50")},
       {"p99_ns", if_brief("p99")},
       {"max_ns", if_brief("max")}});
  // With calls to show, the one screen has no room for this.
  if (found.brief && !found.calls.types.empty()) grid.hide();
  for (const auto& [device, type, stats] : found.disks.entries()) {
    const Histogram& sizes = stats->size;
    grid.add({found.device(device), Value::flag(found.catalog.devices[device].leaf),
              Value::name(name(type)), Value::count(sizes.count()), Value::size(sizes.sum()),
              Value::count_rate(sizes.count(), time), Value::size_rate(sizes.sum(), time),
              Value::size(sizes.sum() / sizes.count()), Value::count(stats->failed),
              percentile(stats->latency, 50), percentile(stats->latency, 99),
              percentile(stats->latency, 100)});
  }
}

void write_percentiles(Page& page, const Findings& found) {
  auto& grid = page.grid("percentiles", "Latency of requests, from being queued to completion",
                         {{"device", "device", Align::name},
                          {"type", "type", Align::left},
                          {"requests", ""},
                          {"mean_ns", ""},
                          {"min_ns", "min"},
                          {"p50_ns", "p50"},
                          {"p90_ns", "p90"},
                          {"p99_ns", "p99"},
                          {"p99_9_ns", "p99.9"},
                          {"p99_99_ns", "p99.99"},
                          {"max_ns", "max"}});
  for (const auto& [device, type, stats] : found.disks.entries()) {
    const Histogram& times = stats->latency;
    if (times.count() == 0) continue;
    std::vector<Value> row{found.device(device), Value::name(name(type)),
                           Value::count(times.count()), Value::number(times.mean())};
    for (const double percent : {0.0, 50.0, 90.0, 99.0, 99.9, 99.99, 100.0}) {
      row.push_back(Value::short_time(times.percentile(percent)));
    }
    grid.add(std::move(row));
  }
}

std::unique_ptr<Part> make_working_set() { return std::make_unique<WorkingSet>(); }

}  // namespace iopro::report
