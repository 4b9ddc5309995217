#include "exporters/views/report/disk_stats.h"

namespace iopro {

Transfer transfer_of(const Request& row) {
  const bool timed = row.end != kNone && (row.issue != kNone || row.queued != row.end);
  return {row.extent, row.queued, row.end, timed ? row.end - row.queued : kNone, row.error != 0};
}

void TransferSink::bio(const Bio& row) {
  if (row.is_split || catalog_->devices[row.extent.device].has_requests) return;
  transfer({row.extent, row.start, row.end, row.end == kNone ? kNone : row.end - row.start,
            row.error != 0});
}

void DiskStats::request(const Request& row, std::span<const RequestBio> /*bios*/,
                        std::span<const Command> /*commands*/) {
  const Transfer done = transfer_of(row);
  transfer(done);
  if (row.queue_depth > 0) disks[raw(row.extent.device)].depth.add(row.queue_depth);
  if (done.latency != kNone) slowest.offer(done.latency, row);
}

void DiskStats::transfer(const Transfer& row) {
  const std::size_t device = raw(row.extent.device);
  if (device >= disks.size()) disks.resize(device + 1);
  OfType& type = disks[device].types[raw(row.extent.type)];
  type.size.add(row.extent.size);
  if (row.latency != kNone) type.latency.add(row.latency);
  type.failed += row.failed ? 1 : 0;
  first_ = std::min(first_, row.start);
  last_ = std::max({last_, row.start, row.end});
  if (!catalog().devices[row.extent.device].leaf) return;
  ++requests;
  failed += row.failed ? 1 : 0;
  untimed += row.latency == kNone ? 1 : 0;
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
