// Merges the open chunks of all CPUs into one order of time, and turns ticks into nanoseconds.
#pragma once

#include <cstdint>
#include <vector>

#include "profiler-core/log/chunk_stream.h"
#include "profiler-core/log/event_pipe.h"

namespace iopro {

// One reading of both clocks.
struct Moment {
  std::uint64_t ticks = 0;
  Nanos ns = 0;
};

class Merger {
 public:
  Merger(EventPipe& out, const EventLengths& lengths) : out_(out), lengths_(lengths) {}

  // How far events have been handed on.
  Moment now() const { return now_; }
  std::size_t open_bytes() const { return open_bytes_; }
  std::int64_t unknown_events() const { return unknown_events_; }

  void add(const Chunk& chunk);
  // Hands on every event up to and at `to`, on the straight line from now().
  void deliver_until(Moment to);
  // Drops every event before `to`, and returns their number.
  std::int64_t skip_until(Moment to);
  // Drops all that is left, and returns their number. Ticks may then start anew.
  std::int64_t restart_at(Moment to);

 private:
  struct Cursor {
    EventPipe::Storage storage;
    const std::byte* next = nullptr;
    const std::byte* end = nullptr;
    std::uint16_t cpu = 0;
    const std::byte* skipped_switch = nullptr;  // the thread that the consumer has not heard of
  };
  struct Turn {
    std::uint64_t ticks = 0;  // of the cursor's next event
    std::uint64_t order = 0;  // the older chunk goes first
    std::uint32_t cursor = 0;

    bool operator<(const Turn& other) const {
      return ticks != other.ticks ? ticks < other.ticks : order < other.order;
    }
  };

  template <typename Visit>
  void drain(std::uint64_t limit, Visit visit);
  std::int64_t drop(std::uint64_t limit);
  void close_first();
  void sink_first();

  EventPipe& out_;
  EventLengths lengths_;
  Moment now_;
  std::vector<Cursor> cursors_;
  std::vector<std::uint32_t> free_cursors_;
  std::vector<Turn> turns_;  // a heap with the earliest first
  std::uint64_t chunks_ = 0;
  std::size_t open_bytes_ = 0;
  std::int64_t unknown_events_ = 0;
};

}  // namespace iopro
