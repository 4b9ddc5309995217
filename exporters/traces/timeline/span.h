// What a viewer draws: a stretch of time on a track of some thread, journal or disk.
#pragma once

#include <cstdint>
#include <string_view>
#include <tuple>

#include "profiler-core/model/rows.h"

namespace iopro::timeline {

// From the top of the stack down.
enum class Track : std::uint8_t {
  syscall,  // of a thread
  async,
  vfs,
  fs,
  cache,
  wait,
  commit,  // of a journal
  block,   // of a disk
  driver,
  device,
  flush,
  queue,      // requests that the driver holds, to be counted rather than drawn
  read_rate,  // of the whole trace. These three are levels: `size` holds from `start` on
  write_rate,
  dirty,
  mark,
  loss,
};
inline constexpr int kTracks = raw(Track::loss) + 1;

std::string_view name(Track track);
constexpr bool is_level(Track track) { return track >= Track::read_rate && track <= Track::dirty; }

// The owner of some tracks.
enum class GroupId : std::uint32_t { overall };
struct Group {
  enum class Kind : std::uint8_t { thread, journal, disk, overall };
  Kind kind = Kind::overall;
  ActorId actor{};  // the thread as last seen
  DeviceId device{};
  Nanos busy = 0;
};

struct Span {
  Nanos start = 0;  // since the start of the trace
  Nanos end = 0;
  std::int64_t id = 0;  // of its row; 0 for a wait or a bio
  CallId call{};        // of a request: its main owner's
  Bytes size = kNone;
  std::int64_t place = kNone;  // a file offset, an LBA or a transaction
  GroupId group{};
  PathId path{};
  std::uint32_t what = 0;  // the row's type, whose meaning depends on the track
  Track track{};
  IoClass io_class = IoClass::other;
  bool shared : 1 = false;  // further calls are charged
  bool failed : 1 = false;
  bool unfinished : 1 = false;  // drawn up to the next gap, or the end

  // Of two spans that start together, the outer one comes first.
  auto key() const { return std::tuple(start, track, id); }
  bool operator<(const Span& other) const { return key() < other.key(); }
};

}  // namespace iopro::timeline
