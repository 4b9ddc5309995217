// What happened in a span of time, kept by name. It needs no catalog, so it can go to another
// thread, and can be added to for weeks while threads and files come and go.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <tuple>

#include "profiler-core/analysis/histogram.h"
#include "profiler-core/analysis/live/bounded_sums.h"
#include "profiler-core/analysis/live/intervals.h"
#include "profiler-core/analysis/usage.h"

namespace iopro {

// What stands for the names that a full table has merged.
inline constexpr std::string_view kOtherName = "(other)";
inline constexpr std::int64_t kOtherUser = -2;

struct SlowCall {
  std::string type;
  std::string program;
  std::string path;
  Layer main_layer{};
  std::string explanation;  // only the slowest few of an interval have one
};

// Times are those on storage, as wherever calls are ranked.
struct Figures {
  Usage usage;
  Bytes mapped_written = 0;
  std::int64_t flushes = 0;
  std::int64_t timed_calls = 0;
  Nanos time = 0;
  Nanos longest = 0;
  std::shared_ptr<const SlowCall> slowest;  // null unless they are collected

  // The bytes that write amplification is measured against.
  Bytes asked_to_write() const { return usage.written.program + mapped_written; }
  auto weight() const { return std::tuple(usage.disk(), time, usage.calls); }
  Figures& operator+=(const Figures& other);
};

struct ThreadName {
  std::string program;
  std::string thread;
  std::string cgroup;
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::int64_t uid = kNone;

  // Drops the thread, then the program, then the cgroup, and last the user.
  void coarsen();
  auto operator<=>(const ThreadName&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const ThreadName& name) {
    return Hash::combine(std::move(hash), name.program, name.cgroup, name.tid, name.uid);
  }
};

// One thread's use of one file.
struct FileUse {
  ThreadName by;
  std::string path;  // empty for bytes of no file
  bool is_folder = false;

  // Drops the thread, and then the path from its end: /a/b/c becomes /a/b/(other), then /a/(other).
  // The topmost folder goes only after the program, the cgroup and the user.
  void coarsen();
  auto operator<=>(const FileUse&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const FileUse& use) {
    return Hash::combine(std::move(hash), use.by, use.path);
  }
};

struct DiskName {
  std::string name;

  void coarsen() { name = kOtherName; }
  auto operator<=>(const DiskName&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const DiskName& disk) {
    return Hash::combine(std::move(hash), disk.name);
  }
};

struct DiskLoad {
  Bytes read = 0;
  Bytes written = 0;
  std::int64_t reads = 0;
  std::int64_t writes = 0;
  std::int64_t flushes = 0;
  std::int64_t failed = 0;
  std::int64_t timed = 0;
  Nanos time = 0;  // from being queued to completion, added up
  Nanos longest = 0;
  Nanos busy = 0;  // with at least one request issued and not complete

  auto weight() const { return std::tuple(busy, read + written); }
  DiskLoad& operator+=(const DiskLoad& other);
};

// As in DelayStats::Row.
struct DelayPair {
  std::string victim;
  std::string culprit;
  bool by_itself = false;
  DelayReason reason{};

  void coarsen();
  auto operator<=>(const DelayPair&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, const DelayPair& pair) {
    return Hash::combine(std::move(hash), pair.victim, pair.culprit, pair.reason);
  }
};

struct DelayTime {
  Nanos time = 0;
  // The culprit's main file in the largest of the parts that were added up, and that part's time.
  std::string path;
  Nanos largest_part = 0;

  Nanos weight() const { return time; }
  DelayTime& operator+=(const DelayTime& other);
};

struct Tally {
  Interval interval;
  TraceInfo trace;
  Figures total;
  Histogram call_times;
  BoundedSums<ThreadName, Figures, 3000> threads;
  BoundedSums<FileUse, Figures, 7000> files;
  BoundedSums<DiskName, DiskLoad, 1000> disks;
  BoundedSums<DelayPair, DelayTime, 1000> delays;

  // Takes in the interval that follows.
  Tally& operator+=(const Tally& next);
};

}  // namespace iopro
