// What every part of the linker shares.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "profiler-core/model/sink.h"

namespace iopro::link {

// Everything that does not fit is counted, and lands in the `stats` table under these names.
#define IOPRO_COUNTERS(COUNTER)     \
  COUNTER(bytes_unknown)            \
  COUNTER(bytes_before_recording)   \
  COUNTER(bytes_still_dirty)        \
  COUNTER(metadata_still_dirty)     \
  COUNTER(bytes_dropped_dirty)      \
  COUNTER(unfinished_calls)         \
  COUNTER(unfinished_bios)          \
  COUNTER(unfinished_requests)      \
  COUNTER(events_without_start)     \
  COUNTER(completions_before_issue) \
  COUNTER(undeclared_bios)          \
  COUNTER(misdeclared_bios)         \
  COUNTER(unannounced_objects)      \
  COUNTER(unresolved_paths)         \
  COUNTER(unbalanced_frames)        \
  COUNTER(requests_partly_fingerprinted)

struct Counters {
#define IOPRO_COUNTER_FIELD(name) std::int64_t name = 0;
  IOPRO_COUNTERS(IOPRO_COUNTER_FIELD)
};

struct Context {
  explicit Context(Sink& to) : sink(to), wants(to.wants()) {}

  Sink& sink;
  Wants wants;
  Catalog catalog;
  Counters counters;
  Nanos now = 0;
  double ns_per_tick = 1;
  Bytes page_size = 4096;
  bool after_gap = false;
  std::uint32_t layers_off = 0;
  CommitId last_commit{};
  OpId last_fs_op{};

  // The time that many ticks before now, but not before `earliest`.
  Nanos time_ago(std::uint64_t ticks, Nanos earliest) const {
    const Nanos longest = std::max<Nanos>(now - earliest, 0);
    const double age = static_cast<double>(ticks) * ns_per_tick;
    return now - (age < static_cast<double>(longest) ? static_cast<Nanos>(age) : longest);
  }
  bool wants_block_actions() const {
    return (wants & kWantBlockActions) != 0 && !catalog.info.source.gives_block_actions;
  }
  bool lacks(Layer layer) const { return (layers_off >> raw(layer) & 1) != 0; }
  bool misses_changes() const { return after_gap || lacks(Layer::cache) || lacks(Layer::journal); }
  // What to call a change that the log does not show. Only where it would have, it is older.
  Via earlier() const { return misses_changes() ? Via::unknown : Via::before_recording; }
};

// The kernel's ID of a bio, request, inode, name or mount, or its number of a device.
using Key = std::uint32_t;

// Far beyond any file or disk, and small enough that sums of a few cannot overflow.
inline constexpr Bytes kFarthest = Bytes{1} << 60;

inline Bytes bounded(std::uint64_t value) {
  return static_cast<Bytes>(std::min<std::uint64_t>(value, kFarthest));
}

// For an offset or a size that the log may leave out.
inline Bytes or_none(std::uint64_t value) {
  return value > std::uint64_t{kFarthest} ? kNone : bounded(value);
}

inline Sector bounded_sector(std::uint64_t value) {
  return Sector{bounded(std::min<std::uint64_t>(value, kFarthest / kSectorBytes))};
}

// The numbers of transactions and checkpoints wrap.
inline std::int32_t since(std::uint32_t earlier, std::uint32_t later) {
  return static_cast<std::int32_t>(later - earlier);
}

// The bytes from `from` up to, but without, `to`.
struct Range {
  Bytes from = 0;
  Bytes to = 0;

  static Range of(std::uint64_t offset, std::uint64_t size) {
    return {bounded(offset), bounded(bounded(offset) + bounded(size))};
  }
  Bytes size() const { return to - from; }
  bool empty() const { return to <= from; }
  Range operator&(Range other) const {
    return {std::max(from, other.from), std::min(to, other.to)};
  }
  bool overlaps(Range other) const { return !(*this & other).empty(); }
  // `unit` is a power of two.
  Range widened(Bytes unit) const { return {from & -unit, (to + unit - 1) & -unit}; }
};

}  // namespace iopro::link
