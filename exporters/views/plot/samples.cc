#include "exporters/views/plot/samples.h"

#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/usage_by_path.h"

namespace iopro::plot {
namespace {

std::string_view label_of(std::string_view path, Colouring colouring) {
  if (colouring == Colouring::folder) return parent_of(path);
  if (colouring == Colouring::file || path.empty()) return path;
  return extension_of(path).empty() ? "no extension" : extension_of(path);
}

}  // namespace

void Samples::call(const Call& row) {
  if (!counts_in_latency(row, catalog())) return;
  CallSample sample{.time = catalog().info.since_start(row.start)};
  std::ranges::transform(row.latency.layers, sample.layers.begin(),
                         [](Nanos time) { return static_cast<float>(time); });
  calls.add(sample);
  times.cover(sample.time);
  ++call_count;
}

std::uint32_t Samples::group_of(const Transfer& item) {
  const Charge charge = colouring_ == Colouring::type ? Charge() : item.owner().charge;
  const IoType type = item.request.extent.type;
  std::string_view label = iopro::name(type);
  if (colouring_ == Colouring::process) {
    label = catalog().texts[catalog().actors[charge.actor].program];
  } else if (colouring_ != Colouring::type && type != IoType::flush) {
    const bool by_path = colouring_ != Colouring::io_class && charge.io_class == IoClass::data;
    label = by_path ? label_of(catalog().paths[charge.target.path], colouring_)
                    : iopro::name(charge.io_class);
  }
  if (label.empty()) label = "unknown";
  // A label lies in static or interned text, so its address can stand for it. Groups that have the
  // same label are merged later.
  const auto [entry, added] = group_indexes_.try_emplace(label.data(), groups.size());
  if (added) groups.push_back({std::string(label)});
  groups[entry->second].bytes += item.request.extent.size;
  return entry->second;
}

void Samples::transfer(const Transfer& item) {
  const Request& request = item.request;
  const Extent& extent = request.extent;
  const Device& device = catalog().devices[extent.device];
  if (!item.on_leaf_disk()) return;
  const Nanos origin = catalog().info.start;
  RequestSample sample{
      .time = std::max<Nanos>((request.issue != kNone ? request.issue : request.start) - origin, 0),
      .lba = extent.size == 0 ? Sector::none : extent.lba,
      .size = static_cast<std::uint32_t>(extent.size),
      .group = group_of(item),
      .disk = extent.device};
  times.cover(sample.time);
  if (request.end != kNone) {
    sample.end = std::max(request.end - origin, sample.time);
    times.cover(sample.end);
    if (request.issue != kNone) {
      sample.queue_time = static_cast<float>(std::max<Nanos>(request.issue - request.queued, 0));
      latencies.cover({sample.end - sample.time, sample.end - sample.queued()});
      times.cover(std::max<Nanos>(sample.queued(), 0));
    }
  }
  if (sample.lba != Sector::none) {
    DiskUse& disk = disks[extent.device];
    if (disk.name.empty()) disk.name = device.name;
    disk.sectors.cover({raw(sample.lba), raw(sample.lba + extent.size)});
    disk.bytes += extent.size;
  }
  // Only what was read or written is throughput, but a discard keeps its length on the map.
  sample.moves_data = moves_bytes(extent.type);
  requests.add(sample);
  ++request_count;
}

}  // namespace iopro::plot
