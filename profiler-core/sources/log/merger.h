// Merges the open chunks of all CPUs into one order of time, and keys ticks into nanoseconds.
#pragma once

#include <cstdint>
#include <vector>

#include "profiler-core/sources/log/chunk_stream.h"
#include "profiler-core/sources/log/event_pipe.h"

namespace iopro {

// One reading of both clocks.
struct Moment {
  std::uint64_t ticks = 0;
  Nanos ns = 0;
};

class Merger {
 public:
  Merger(EventPipe& out, const EventLengths& lengths)
      : out_(out), lengths_(lengths), plain_(lengths) {}

  // How far events have been handed on.
  Moment now() const { return now_; }
  std::size_t open_bytes() const { return open_bytes_; }
  std::int64_t unknown_events() const { return unknown_events_; }

  void add(const Chunk& chunk);
  // Hands on every event up to and including `to`. Times are interpolated between now() and `to`.
  void deliver_until(Moment to);
  // Drops every event before `to`, and returns how many of them were the recorder's. Descriptions
  // are never dropped, as they are not repeated.
  std::int64_t skip_until(Moment to);
  // Drops all that is left, and returns their number. Ticks may then start anew.
  std::int64_t restart_at(Moment to);

 private:
  struct Cursor {
    std::vector<std::byte> storage;
    const std::byte* next = nullptr;
    const std::byte* end = nullptr;
    std::uint16_t cpu = 0;
    bool has_annotations = false;
    // A dropped SWITCH, to be sent before the next event.
    const std::byte* skipped_switch = nullptr;
  };
  // The order of cursors. From the highest bits: the ticks of the cursor's next event, its chunk's
  // position in the log, and its index.
  using Key = unsigned __int128;
  static constexpr Key kNever = ~Key{0};

  class ClockLine;

  // `visit_streak` may handle several of a cursor's events at once; see deliver_streak().
  template <typename Visit, typename VisitStreak>
  void drain(std::uint64_t limit, Visit visit, VisitStreak visit_streak);
  std::uint64_t last_ticks_in_lead(Key key, std::uint64_t limit) const;
  [[gnu::noinline]] std::uint64_t deliver_streak(Cursor& cursor, std::uint64_t ticks,
                                                 std::uint64_t until, const ClockLine& line,
                                                 Nanos& time);
  void deliver(Cursor& cursor, Nanos time, std::uint16_t type, std::uint8_t arg,
               std::span<const std::byte> payload);
  Nanos deliver_other(Cursor& cursor, EventHead head, std::span<const std::byte> payload,
                      Nanos previous, Nanos time);
  std::int64_t drop(std::uint64_t limit);
  void close(std::uint32_t cursor);
  void grow();
  Key set_key(std::size_t cursor, Key key);

  EventPipe& out_;
  EventLengths lengths_;
  PlainLengths plain_;
  Moment now_;
  Nanos last_delivery_ = 0;
  std::vector<Cursor> cursors_;
  std::vector<std::uint32_t> free_cursors_;
  // A tournament tree with its root at index 1. Each cursor has a leaf, and every other node holds
  // the smaller key of its two children.
  std::vector<Key> keys_{kNever, kNever};
  std::uint32_t chunks_ = 0;
  std::size_t open_bytes_ = 0;
  std::int64_t unknown_events_ = 0;
};

}  // namespace iopro
