// The ledger's sums again, cut up by time, owner, file and disk at once, so that a viewer can add
// up any part of them. A call counts where it began, and a transfer where it ended.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <string_view>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/usage.h"

namespace iopro {

// Counts times as Histogram::by_power_of_two() does, in far less memory.
class PowerCounts {
 public:
  struct Entry {
    std::uint64_t power : 8;
    std::uint64_t count : 56;
  };

  void add(Nanos time);
  PowerCounts& operator+=(const PowerCounts& more);
  std::span<const Entry> entries() const { return entries_; }

 private:
  void add(Entry more);

  absl::InlinedVector<Entry, 2> entries_;
};

// What one owner did to one file in one interval. A transfer's bytes are shared among its causes,
// and all else about it goes to its main owner.
struct Work {
  Usage usage;
  std::int64_t requests = 0;
  std::int64_t flushes = 0;
  std::int64_t issued = 0;  // the requests whose queue depth is known
  std::int64_t depth_sum = 0;
  std::int32_t deepest = 0;
  PowerCounts call_times;  // on storage
  PowerCounts request_times;

  auto weight() const { return usage.weight(); }
  Work& operator+=(const Work& more);
};

class UsageOverTime final : public Aggregator {
 public:
  enum class FolderId : std::uint32_t { none };

  // An interval with too many keys has its lightest folded: a file into its folder, a process into
  // its program, and a folder into its parent.
  struct Key {
    TextId program{};
    std::uint32_t pid = 0;  // this and `via` as in ProgramShares::Program
    std::uint32_t via = 0;
    ProcessId process{};
    TextId cgroup{};
    DeviceId disk{};
    FileId file{};
    PathId path{};
    FolderId folder{};  // in place of the file and path, once they are folded

    auto operator<=>(const Key&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, const Key& key) {  // NOLINT(readability-identifier-naming)
      const auto pair = [](auto a, auto b) { return std::uint64_t{raw(a)} << 32 | raw(b); };
      return Hash::combine(std::move(hash), pair(key.program, key.process),
                           pair(key.path, key.file), pair(key.folder, key.disk),
                           raw(key.cgroup) + key.via);
    }
  };

  // As many as a hash table of 256 slots holds.
  static constexpr std::size_t kKeysBeforeFolding = 220;

  struct Interval {
    absl::flat_hash_map<Key, Work> work;
    Bytes most_dirty = kNone;
    Bytes last_dirty = kNone;
    std::size_t most_keys = kKeysBeforeFolding;
    int folds = 0;  // how many steps coarser its lightest keys have become
  };

  static constexpr std::int64_t kMostIntervals = 256;

  // They cover the time from the first row to the last, and get longer as that grows.
  const std::vector<Interval>& intervals() const { return intervals_; }
  Nanos start() const { return first_ * step(); }  // since the start of the trace
  Nanos step() const { return kShortestStep << doublings_; }
  std::string_view folder(FolderId id) const { return folders_[id]; }
  bool is_folded() const { return is_folded_; }
  Key key_of(const Charge& charge, DeviceId disk) const;

  Wants wants() const override { return kWantDirtyLevels; }
  void call(const Call& row) override;
  void transfer(const Transfer& row) override;
  void dirty_level(Nanos time, Bytes dirty) override;
  void mark(const Mark& row) override { at(row.time); }

 private:
  // Six doublings make it a millisecond.
  static constexpr Nanos kShortestStep = 15'625;

  void clear() override { *this = {}; }
  Interval& at(Nanos time);
  std::int64_t make_room(std::int64_t number);
  void double_step();
  Work& work(Interval& interval, const Charge& charge, DeviceId disk, Bytes bytes);
  void fold(Interval& interval);
  FolderId folder_named(std::string_view path);
  Key coarser(Key key);

  std::vector<Interval> intervals_;
  std::int64_t first_ = 0;  // the number of the first interval, counted from the trace's start
  int doublings_ = 0;
  bool is_folded_ = false;
  Strings<FolderId> folders_;
  std::vector<FolderId> folder_by_path_;
  std::vector<FolderId> parents_{FolderId::none};  // by FolderId; the root is its own
  Bytes since_new_key_ = 0;
};

}  // namespace iopro
