// Merges the open chunks of all CPUs into one order of time, and turns ticks into nanoseconds.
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
    std::vector<std::byte> storage;
    const std::byte* next = nullptr;
    const std::byte* end = nullptr;
    std::uint16_t cpu = 0;
    const std::byte* skipped_switch = nullptr;  // the thread that the consumer has not heard of
  };
  // From the top: the ticks of a cursor's next event, its chunk's age, and the cursor's index.
  using Turn = unsigned __int128;
  static constexpr Turn kNever = ~Turn{0};

  template <typename Visit>
  void drain(std::uint64_t limit, Visit visit);
  std::int64_t drop(std::uint64_t limit);
  void close(std::uint32_t cursor);
  void grow();
  Turn set_turn(std::size_t cursor, Turn turn);

  EventPipe& out_;
  EventLengths lengths_;
  Moment now_;
  std::vector<Cursor> cursors_;
  std::vector<std::uint32_t> free_cursors_;
  // A tournament: a leaf for each cursor, and in each node from 1 on the earlier of its two
  // children.
  std::vector<Turn> turns_{kNever, kNever};
  std::uint32_t chunks_ = 0;
  std::size_t open_bytes_ = 0;
  std::int64_t unknown_events_ = 0;
};

}  // namespace iopro
