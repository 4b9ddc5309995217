#include "profiler-core/analysis/activity.h"

namespace iopro {

Activity& Activity::operator+=(const Activity& more) {
  requests += more.requests;
  flushes += more.flushes;
  read += more.read;
  written += more.written;
  timed += more.timed;
  latency += more.latency;
  longest = std::max(longest, more.longest);
  return *this;
}

void ActivityOverTime::transfer(const Transfer& row) {
  const std::optional<Extent> extent = row.as_submitted();
  if (!extent || !row.on_leaf_disk()) return;
  const Nanos latency = row.latency();
  intervals.add(catalog().info.since_start(row.counted_at()),
                {.requests = 1,
                 .flushes = extent->type == IoType::flush ? 1 : 0,
                 .read = extent->type == IoType::read ? extent->size : 0,
                 .written = is_write(extent->type) ? extent->size : 0,
                 .timed = latency == kNone ? 0 : 1,
                 .latency = std::max<Nanos>(latency, 0),
                 .longest = latency});
}

std::vector<std::pair<Nanos, Bytes>> Throughput::levels() const {
  const Nanos step = steps_.width();
  const double steps_a_second = 1e9 / static_cast<double>(step);
  std::vector<std::pair<Nanos, Bytes>> levels;
  for (const auto& [index, sum] : steps_.cells()) {
    levels.emplace_back(index * step, static_cast<double>(sum) * steps_a_second);
    if (!steps_.cells().contains(index + 1)) levels.emplace_back((index + 1) * step, 0);
  }
  return levels;
}

CountsByType CountsByType::of(IoType type, std::int64_t count) {
  if (type == IoType::read) return {.reads = count};
  return type == IoType::write ? CountsByType{.writes = count} : CountsByType{.others = count};
}

CountsByType& CountsByType::operator+=(const CountsByType& more) {
  reads += more.reads;
  writes += more.writes;
  others += more.others;
  return *this;
}

void ActivityByLba::transfer(const Transfer& row) {
  const std::optional<Extent> extent = row.as_submitted();
  if (!extent || raw(extent->lba) < 0) return;
  disks[extent->device].add(raw(extent->lba), CountsByType::of(extent->type, 1));
}

}  // namespace iopro
