// What every part of the linker shares: the sink, the catalog, the current time, and the counters
// of what could not be linked.
#pragma once

#include <algorithm>
#include <cstdint>

#include "profiler-core/link/base/keys.h"
#include "profiler-core/link/base/range.h"
#include "profiler-core/model/sink.h"

namespace iopro::link {

// Each counter becomes a row of the `stats` table, under this name. See docs/linking.md.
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
  explicit Context(Sink& to)
      : sink(to),
        wants(to.wants()),
        tracks_latency((to.ignores() & kIgnoreLatency) == 0),
        writes_waits(tracks_latency && (to.ignores() & kIgnoreWaits) == 0),
        writes_cache_ops((to.ignores() & kIgnoreCacheOps) == 0),
        forgets(to.can_forget()) {}

  Sink& sink;
  Wants wants;
  bool tracks_latency;
  bool writes_waits;
  bool writes_cache_ops;
  bool forgets;  // entries of the catalog end when nothing needs them
  Catalog catalog;
  Counters counters;
  Nanos now = 0;          // of the event that is being handled
  std::uint16_t cpu = 0;  // of the same event
  double ns_per_tick = 1;
  Bytes page_size = 4096;
  bool after_gap = false;
  OpId last_fs_op{};

  // A live sink may switch phases and waits on and off at each idle().
  void ask_sink_again() {
    wants = sink.wants();
    writes_waits = tracks_latency && (sink.ignores() & kIgnoreWaits) == 0;
  }

  // The time that many ticks before now, but not before `earliest`.
  Nanos time_ago(std::uint64_t ticks, Nanos earliest) const {
    const Nanos longest = std::max<Nanos>(now - earliest, 0);
    const double age = static_cast<double>(ticks) * ns_per_tick;
    return now - (age < static_cast<double>(longest) ? static_cast<Nanos>(age) : longest);
  }
  bool wants_phases() const { return (wants & kWantPhases) != 0; }
  bool wants_block_actions() const {
    return (wants & kWantBlockActions) != 0 && !catalog.info.source.gives_block_actions;
  }
  bool lacks(Layer layer) const { return catalog.info.coverage.lacks(layer); }
  // Whether data or metadata may have been changed during the recording without an event.
  bool misses_changes() const { return after_gap || lacks(Layer::cache) || lacks(Layer::journal); }
  // The `via` of bytes whose change is not in the log. If the log misses no change, they must have
  // been dirty before it began.
  Via via_of_unseen_change() const {
    return misses_changes() ? Via::unknown : Via::before_recording;
  }
};

}  // namespace iopro::link
