#include "profiler-core/analysis/working_set.h"

#include <algorithm>

namespace iopro {

void WorkingSets::SectorSet::add(Sector start, Sector end) {
  runs_.emplace_back(start, end);
  if (runs_.size() >= next_merge_) merge();
}

void WorkingSets::SectorSet::merge() {
  if (!std::ranges::is_sorted(runs_, {}, &Run::first)) std::ranges::sort(runs_, {}, &Run::first);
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

Bytes WorkingSets::SectorSet::bytes() {
  merge();
  Bytes sum = 0;
  for (const auto& [start, end] : runs_) sum += end - start;
  return sum;
}

Bytes WorkingSets::SectorSet::bytes_with(SectorSet& other) {
  Bytes sum = bytes() + other.bytes();
  // Both are now sorted, so one walk finds what they share.
  auto theirs = other.runs_.begin();
  for (auto mine = runs_.begin(); mine != runs_.end() && theirs != other.runs_.end();) {
    sum -= std::max<Bytes>(
        0, std::min(mine->second, theirs->second) - std::max(mine->first, theirs->first));
    ++(mine->second < theirs->second ? mine : theirs);
  }
  return sum;
}

void WorkingSets::transfer(const Transfer& row) {
  const std::optional<Extent> extent = row.as_submitted();
  if (!extent || extent->lba == Sector::none || !moves_bytes(extent->type)) return;
  Disk& disk = disks_[extent->device];
  (extent->type == IoType::read ? disk.read : disk.written)
      .add(extent->lba, extent->lba + extent->size);
  disk.transferred += extent->size;
}

std::vector<WorkingSets::Row> WorkingSets::rows() {
  std::vector<Row> all;
  for (auto& [device, disk] : disks_) {
    all.push_back({device, disk.read.bytes(), disk.written.bytes(),
                   disk.read.bytes_with(disk.written), disk.transferred});
  }
  return all;
}

}  // namespace iopro
