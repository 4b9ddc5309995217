#include "profiler-core/analysis/usage_over_time.h"

#include <bit>

#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/folding.h"
#include "profiler-core/analysis/owners.h"
#include "profiler-core/analysis/usage_by_path.h"

namespace iopro {

void PowerCounts::add(Nanos time) {
  const auto power = static_cast<std::uint8_t>(std::bit_width(static_cast<std::uint64_t>(time)));
  add(Entry{power, 1});
}

void PowerCounts::add(Entry more) {
  for (Entry& entry : entries_) {
    if (entry.power != more.power) continue;
    entry.count += more.count;
    return;
  }
  entries_.push_back(more);
}

PowerCounts& PowerCounts::operator+=(const PowerCounts& more) {
  for (const Entry entry : more.entries_) add(entry);
  return *this;
}

Work& Work::operator+=(const Work& more) {
  usage += more.usage;
  requests += more.requests;
  flushes += more.flushes;
  issued += more.issued;
  depth_sum += more.depth_sum;
  deepest = std::max(deepest, more.deepest);
  call_times += more.call_times;
  request_times += more.request_times;
  return *this;
}

UsageOverTime::Interval& UsageOverTime::at(Nanos time) {
  std::int64_t number = catalog().info.since_start(time) / kShortestStep >> doublings_;
  if (number < first_ || number >= first_ + std::ssize(intervals_)) number = make_room(number);
  return intervals_[number - first_];
}

// Returns the interval's number, which halves whenever the step doubles.
std::int64_t UsageOverTime::make_room(std::int64_t number) {
  if (intervals_.empty()) first_ = number;
  while (number < first_ || number >= first_ + std::ssize(intervals_)) {
    if (std::ssize(intervals_) == kMostIntervals) {
      double_step();
      number /= 2;
    } else if (number < first_) {
      intervals_.emplace(intervals_.begin());
      --first_;
    } else {
      intervals_.emplace_back();
    }
  }
  return number;
}

void UsageOverTime::double_step() {
  std::vector<Interval> longer;
  for (std::int64_t number = first_; Interval & interval : intervals_) {
    if (number++ % 2 == 0 || longer.empty()) {
      longer.push_back(std::move(interval));
      continue;
    }
    Interval& both = longer.back();
    for (const auto& [key, work] : std::exchange(interval.work, {})) both.work[key] += work;
    both.most_dirty = std::max(both.most_dirty, interval.most_dirty);
    if (interval.last_dirty != kNone) both.last_dirty = interval.last_dirty;
    both.folds = std::max(both.folds, interval.folds);
    fold(both);
  }
  intervals_ = std::move(longer);
  first_ /= 2;
  ++doublings_;
}

UsageOverTime::FolderId UsageOverTime::folder_named(std::string_view path) {
  const FolderId id = folders_.intern(path);
  for (FolderId folder = id; raw(folder) == parents_.size(); folder = parents_.back()) {
    const std::string_view parent = parent_of(folders_[folder]);
    parents_.push_back(parent.empty() ? folder : folders_.intern(parent));
  }
  return id;
}

UsageOverTime::Key UsageOverTime::coarser(Key key) {
  if (key.path != PathId::none) {
    // In the paths' order, so that folders have the same IDs, and win the same ties, in every run.
    while (folder_by_path_.size() <= raw(key.path)) {
      const auto path = static_cast<PathId>(folder_by_path_.size());
      folder_by_path_.push_back(folder_named(parent_of(catalog().paths[path])));
    }
    key.folder = folder_by_path_[raw(key.path)];
    key.path = PathId::none;
    key.file = FileId::none;
  } else if (key.process != ProcessId::none) {
    key.process = ProcessId::none;
  } else {
    key.folder = parents_[raw(key.folder)];
  }
  return key;
}

void UsageOverTime::fold(Interval& interval) {
  constexpr std::size_t kKeysOfASmallTrace = 20'000;
  constexpr std::size_t kKeysAfterFolding = 112;
  if (interval.work.size() < interval.most_keys) return;
  std::size_t keys = 0;
  for (const Interval& each : intervals_) keys += each.work.size();
  is_folded_ |= keys > kKeysOfASmallTrace;
  if (is_folded_) {
    const int folds = fold_lightest(interval.work, kKeysAfterFolding,
                                    [this](const Key& key) { return coarser(key); });
    interval.folds = std::max(interval.folds, folds);
  }
  interval.most_keys = std::max(kKeysBeforeFolding, 2 * interval.work.size());
}

UsageOverTime::Key UsageOverTime::key_of(const Charge& charge, DeviceId disk) const {
  const Actor& actor = catalog().actors[charge.actor];
  const auto [program, pid, via] = ProgramShares::program_of(charge, catalog());
  const PathId path = charge.target.path;
  const FileId file = path == PathId::none ? FileId::none : charge.target.file;
  return {program, pid, raw(via), actor.process, actor.cgroup, disk, file, path};
}

// In an interval that has been folded, most new keys would soon be folded too. So only a sample of
// them is let in, by bytes, and a busy file is soon among those.
Work& UsageOverTime::work(Interval& interval, const Charge& charge, DeviceId disk, Bytes bytes) {
  constexpr Bytes kBytesForANewKey = 1 << 20;
  constexpr Bytes kBytesOfAnyRow = 4096;
  Key key = key_of(charge, disk);
  if (interval.folds == 0) return interval.work[key];
  if (const auto found = interval.work.find(key); found != interval.work.end())
    return found->second;
  since_new_key_ += std::min(bytes, kBytesForANewKey) + kBytesOfAnyRow;
  if (since_new_key_ >= kBytesForANewKey) {
    since_new_key_ = 0;
  } else {
    for (int fold = 0; fold < interval.folds; ++fold) key = coarser(key);
  }
  return interval.work[key];
}

void UsageOverTime::call(const Call& row) {
  Interval& interval = at(row.start);
  Work& done = work(interval, {.actor = row.actor, .target = row.target}, DeviceId::none,
                    std::max(row.bytes_read, row.bytes_written));
  done.usage.add(row);
  if (row.latency.storage > 0 && counts_in_latency(row, catalog())) {
    done.call_times.add(row.latency.storage);
  }
  move_copied_bytes(row, done.usage, [&](Target other) -> Usage& {
    const Charge copy{.actor = row.actor, .target = other};
    return work(interval, copy, DeviceId::none, row.bytes_written).usage;
  });
  fold(interval);
}

void UsageOverTime::transfer(const Transfer& row) {
  if (!row.on_leaf_disk()) return;
  const Request& request = row.request;
  const Extent& extent = request.extent;
  Interval& interval = at(row.counted_at());
  const Cause owner = row.owner();
  Work& main = work(interval, owner.charge, extent.device, owner.bytes);
  if (row.as_submitted()) {
    ++main.requests;
    main.flushes += extent.type == IoType::flush ? 1 : 0;
    main.issued += request.queue_depth > 0 ? 1 : 0;
    main.depth_sum += request.queue_depth;
    main.deepest = std::max(main.deepest, request.queue_depth);
    if (const Nanos latency = row.latency(); latency >= 0) main.request_times.add(latency);
  }
  if (moves_bytes(extent.type)) {
    // Shares mostly come in runs for one thread and file, which need only one look-up.
    Charge last = owner.charge;
    Work* share = &main;
    row.for_each_share([&](Bytes bytes, const Charge& charge) {
      if (bytes == 0) return;
      if (charge.actor != last.actor || charge.target != last.target || charge.via != last.via) {
        share = &work(interval, charge, extent.device, bytes);
        last = charge;
      }
      share->usage.add(extent.type, charge.io_class, bytes);
    });
  }
  fold(interval);
}

void UsageOverTime::dirty_level(Nanos time, Bytes dirty) {
  Interval& interval = at(time);
  interval.most_dirty = std::max(interval.most_dirty, dirty);
  interval.last_dirty = dirty;
}

}  // namespace iopro
