// A quick first look at a whole recording. blktrace announces nothing, and only its per-CPU files
// are in order of time, so the devices and the sorted stretches have to be found.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/sources/blktrace/losses.h"
#include "profiler-core/sources/blktrace/tracked_io.h"

namespace iopro::blktrace {

struct Input {
  std::string name;  // for messages
  std::string base;  // FOLDER/NAME of FOLDER/NAME.blktrace.CPU, or empty
  std::string_view bytes;
};

// Told every few megabytes how many more bytes have been gone through.
using OnProgress = std::function<void(std::size_t bytes)>;
inline constexpr std::size_t kProgressBytes = std::size_t{16} << 20;

// Whole records, whose events are in order of time.
struct Run {
  std::string_view bytes;
  bool swapped = false;
};

struct LastEvent {
  std::uint32_t sequence = 0;
  Nanos time = 0;
};

struct TracedDisk {
  std::string base;
  // Which kinds of record it has. `blktrace -a` can leave any of them out.
  bool queues = false;
  bool issues = false;
  bool completes = false;
  bool completes_requests = false;
  bool completes_flush_sequences = false;
  bool stacked = false;
  std::map<std::uint32_t, std::uint64_t> partitions;  // each with its first sector
  std::set<std::uint32_t> uppers;                     // traced disks that send it their I/O
  std::vector<LastEvent> last_events;                 // of each CPU
  std::vector<Loss> lost;                             // by the gaps in their sequence numbers
  Losses losses;                                      // the same, for looking up

  // With neither issues nor completions, nothing tells what became of a request.
  bool has_requests() const { return issues || completes_requests; }
};

struct ThreadName {
  Nanos time = 0;
  std::uint32_t tid = 0;
  std::string_view comm;
};

// The outcomes that are not ordinary, by the index of their record in the merged recording.
using Outcomes = absl::flat_hash_map<std::int64_t, Outcome>;

struct Survey {
  std::vector<Run> runs;
  std::map<std::uint32_t, TracedDisk> disks;
  absl::flat_hash_map<std::uint32_t, std::string_view> first_names;
  std::vector<ThreadName> later_names;  // of IDs that were used again, in order of time
  Nanos start = 0;
  Nanos end = 0;
  Nanos start_realtime = kNone;
  std::uint32_t cpus = 0;
  std::int64_t events = 0;
  std::int64_t skipped = 0;         // events that are missing, by their sequence numbers
  std::int64_t damaged_places = 0;  // files that are cut short, damaged or missing
  Nanos partial_from = kNone;       // the earliest time at which such a file may lack events
  Outcomes outcomes;
  std::int64_t doubtful = 0;  // long waits that lost records could have made up
  std::vector<std::string> notes;
};

// Throws Error, with `name`, if there is nothing to show. `damage` has a note for each file that
// is known to be missing or not whole.
Survey survey(std::span<const Input> inputs, std::string_view name, const OnProgress& on_progress,
              std::span<const std::string> damage = {});

}  // namespace iopro::blktrace
