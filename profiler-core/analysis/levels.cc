#include "profiler-core/analysis/levels.h"

#include <linux/major.h>

#include <algorithm>

namespace iopro {
namespace {

void add_extent(Levels::Traffic& to, const Extent& extent) {
  if (moves_bytes(extent.type)) (extent.type == IoType::read ? to.read : to.written) += extent.size;
}

// For each disk, the longest way down to a leaf.
std::vector<int> heights_of(const Catalog& catalog) {
  // A damaged log may stack devices in a circle.
  constexpr int kDeepestStack = 32;
  std::vector<int> heights(catalog.devices.count() + 1);
  for (int height = 1; height <= kDeepestStack; ++height) {
    for (std::uint32_t id = 1; id < heights.size(); ++id) {
      for (const DeviceId lower : catalog.devices[DeviceId{id}].lower) {
        if (heights[raw(catalog.devices[lower].disk)] >= height - 1) heights[id] = height;
      }
    }
  }
  return heights;
}

}  // namespace

Levels::Level& Levels::level_of(DeviceId device) {
  if (raw(device) >= levels_.size()) levels_.resize(raw(device) + 1);
  return levels_[raw(device)];
}

void Levels::bio(const Bio& row) {
  if (row.sender == DeviceId::none || row.is_split) return;
  add_extent(row.sender == row.extent.device ? unknown_ : level_of(row.sender).sent, row.extent);
}

void Levels::transfer(const Transfer& row) {
  if (const std::optional<Extent> extent = row.as_submitted()) {
    add_extent(level_of(extent->device).received, *extent);
  }
}

Levels::Level Levels::complete(DeviceId device) const {
  const Device& disk = catalog().devices[device];
  const Level& level = levels_[raw(device)];
  // dm-multipath passes on whole requests, and makes no bios.
  const bool passes_requests = !disk.leaf && disk.has_requests && disk.major != LOOP_MAJOR;
  return {device, level.received, passes_requests ? level.received : level.sent};
}

// It is all that devices received, less what they sent each other.
Levels::Traffic Levels::entered() const {
  Traffic sum{-unknown_.read, -unknown_.written};
  for (std::uint32_t id = 1; id < levels_.size(); ++id) {
    const Level level = complete(DeviceId{id});
    sum.read += level.received.read - level.sent.read;
    sum.written += level.received.written - level.sent.written;
  }
  return {std::max<Bytes>(sum.read, 0), std::max<Bytes>(sum.written, 0)};
}

std::vector<Levels::Level> Levels::stacked() const {
  std::vector<Level> found;
  for (std::uint32_t id = 1; id < levels_.size(); ++id) {
    const Level level = complete(DeviceId{id});
    const bool idle = level.received == Traffic{} && level.sent == Traffic{};
    if (!idle && !catalog().devices[level.device].leaf) found.push_back(level);
  }
  if (found.size() < 2) return found;
  const std::vector<int> heights = heights_of(catalog());
  std::ranges::stable_sort(found, std::greater{},
                           [&](const Level& level) { return heights[raw(level.device)]; });
  return found;
}

}  // namespace iopro
