#include "profiler-core/sources/kernel/device_filter.h"

#include <algorithm>

namespace iopro {

void DeviceFilter::begin(const Catalog& catalog) {
  catalog_ = &catalog;
  Tee::begin(catalog);
}

bool DeviceFilter::covers(DeviceId id) const {
  const Device& device = catalog_->devices[id];
  const auto is_covered = [&](DeviceId each) {
    return covered_.contains(catalog_->devices[each].major << 20 | catalog_->devices[each].minor);
  };
  return device.is_pool ? std::ranges::any_of(device.lower, is_covered) : is_covered(id);
}

// A call with no file, such as sync(2), may be for any device.
bool DeviceFilter::covers(const Target& target) const {
  return target.file == FileId::none || covers(catalog_->files[target.file].device);
}

bool DeviceFilter::covers(const Extent& extent) const {
  if (covers(extent.device)) return true;
  for (DeviceId id{}; raw(id) < catalog_->devices.count();) {
    const Device& partition = catalog_->devices[next(id)];
    if (partition.disk != extent.device || !covers(id)) continue;
    const bool is_flush = extent.size == 0;
    if (is_flush ||
        (extent.lba >= partition.start && extent.lba < partition.start + partition.size)) {
      return true;
    }
  }
  return false;
}

void DeviceFilter::delay(const Delay& row) {
  if (covers(row.call_target)) Tee::delay(row);
}

void DeviceFilter::call(const Call& row) {
  const auto parts = parts_of_calls_.extract(row.id);
  if (!covers(row.target)) return;
  if (parts) {
    for (const Wait& part : parts.mapped().waits) Tee::wait(part);
    for (const Phase& part : parts.mapped().phases) Tee::phase(part);
  }
  Tee::call(row);
}

void DeviceFilter::vfs_op(const Op& row) {
  if (covers(row.target)) Tee::vfs_op(row);
}

void DeviceFilter::fs_op(const Op& row) {
  if (covers(row.target)) Tee::fs_op(row);
}

void DeviceFilter::cache_op(const CacheOp& row) {
  if (covers(row.target)) Tee::cache_op(row);
}

void DeviceFilter::commit(const Commit& row) {
  if (covers(row.device)) Tee::commit(row);
}

void DeviceFilter::bio(const Bio& row) {
  const bool wanted = covers(row.volume) || covers(row.extent);
  if (!catalog_->devices[row.extent.device].has_requests) pass_causes(wanted);
  if (wanted) Tee::bio(row);
}

void DeviceFilter::request(const Request& row, std::span<const RequestBio> bios,
                           std::span<const Command> commands) {
  const bool wanted = covers(row.extent);
  pass_causes(wanted);
  if (wanted) Tee::request(row, bios, commands);
}

void DeviceFilter::pass_causes(bool wanted) {
  if (wanted) {
    for (const Cause& row : causes_) Tee::cause(row);
  }
  causes_.clear();
}

}  // namespace iopro
