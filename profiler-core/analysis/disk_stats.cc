#include "profiler-core/analysis/disk_stats.h"

namespace iopro {

void DiskStats::transfer(const Transfer& row) {
  const std::optional<Extent> extent = row.as_submitted();
  if (!extent) return;
  const Request& request = row.request;
  const Nanos latency = row.latency();
  const int failures = request.error != 0 ? 1 : 0;
  if (raw(extent->device) >= disks.size()) disks.resize(raw(extent->device) + 1);
  Disk& disk = disks[raw(extent->device)];
  OfType& type = disk.types[raw(extent->type)];
  type.size.add(extent->size);
  if (latency != kNone) type.latency.add(latency);
  type.failed += failures;
  if (request.queue_depth > 0) disk.depth.add(request.queue_depth);
  if (latency != kNone && row.bio == nullptr) slowest.offer(latency, request);
  first_ = std::min(first_, request.queued);
  last_ = std::max(last_, row.counted_at());
  if (!row.on_leaf_disk()) return;
  ++requests;
  failed += failures;
  untimed += latency == kNone ? 1 : 0;
}

std::vector<DiskStats::Entry> DiskStats::entries() const {
  std::vector<Entry> seen;
  for (std::uint32_t device = 0; device < disks.size(); ++device) {
    for (const IoType type : kIoTypes) {
      const OfType& stats = disks[device].types[raw(type)];
      if (stats.size.count() > 0) seen.push_back({DeviceId{device}, type, &stats});
    }
  }
  return seen;
}

}  // namespace iopro
