#include "profiler-core/analysis/live/tally.h"

#include <fmt/core.h>

#include "profiler-core/analysis/usage_by_path.h"

namespace iopro {

Figures& Figures::operator+=(const Figures& other) {
  usage += other.usage;
  mapped_written += other.mapped_written;
  flushes += other.flushes;
  timed_calls += other.timed_calls;
  time += other.time;
  if (other.longest > longest) std::tie(longest, slowest) = std::tie(other.longest, other.slowest);
  return *this;
}

void ThreadName::coarsen() {
  if (thread != kOtherName || tid != 0) {
    thread = kOtherName;
    pid = tid = 0;
  } else if (program != kOtherName) {
    program = kOtherName;
  } else if (cgroup != kOtherName) {
    cgroup = kOtherName;
  } else {
    uid = kOtherUser;
  }
}

void FileUse::coarsen() {
  if (by.tid != 0 || path.empty()) return by.coarsen();
  const bool was_merged = path.ends_with(kOtherName);
  std::string_view folder = is_folder && !was_merged ? path : parent_of(path);
  if (was_merged) folder = parent_of(folder);
  if (was_merged && folder.size() <= 1 && by.uid != kOtherUser) return by.coarsen();
  path = fmt::format("{}/{}", folder == "/" ? "" : folder, kOtherName);
  is_folder = false;
}

DiskLoad& DiskLoad::operator+=(const DiskLoad& other) {
  for (const auto part : {&DiskLoad::read, &DiskLoad::written, &DiskLoad::reads, &DiskLoad::writes,
                          &DiskLoad::flushes, &DiskLoad::failed, &DiskLoad::timed, &DiskLoad::time,
                          &DiskLoad::busy}) {
    this->*part += other.*part;
  }
  longest = std::max(longest, other.longest);
  return *this;
}

void DelayPair::coarsen() { (victim != kOtherName ? victim : culprit) = kOtherName; }

DelayTime& DelayTime::operator+=(const DelayTime& other) {
  time += other.time;
  if (other.largest_part > largest_part)
    std::tie(path, largest_part) = std::tie(other.path, other.largest_part);
  return *this;
}

Tally& Tally::operator+=(const Tally& next) {
  if (interval.length() == 0) interval.start = next.interval.start;
  interval.end = next.interval.end;
  interval.events_lost += next.interval.events_lost;
  interval.has_gap |= next.interval.has_gap;
  trace = next.trace;
  total += next.total;
  call_times.merge(next.call_times);
  threads += next.threads;
  files += next.files;
  disks += next.disks;
  delays += next.delays;
  return *this;
}

}  // namespace iopro
