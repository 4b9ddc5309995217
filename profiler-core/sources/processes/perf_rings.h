// perf events on every CPU, and the ring that each CPU writes their records to.
// See perf_event_open(2).
#pragma once

#include <linux/perf_event.h>
#include <poll.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/model/units.h"

namespace iopro {

struct PerfRecord {
  Nanos time = 0;
  perf_event_header header{};
  std::span<const std::byte> body;
};

// Puts the records of several rings in order of time.
void sort_by_time(std::vector<PerfRecord>& records);

class PerfRings {
 public:
  struct Event {
    perf_event_attr attr{};  // each record also gets its thread and its time
    std::string filter;      // for a tracepoint
  };

  // The events start at once. `ring_bytes` is a power of two. A ring's descriptor becomes readable
  // each time that `wakeup_bytes` have been written to it.
  PerfRings(std::span<const Event> events, Bytes ring_bytes, Bytes wakeup_bytes);

  std::vector<pollfd> descriptors() const;
  // Appends the records up to this time. They stay valid until release().
  void collect(Nanos until, std::vector<PerfRecord>& records);
  // Gives their room back. If a ring has been too full for a record of this size, the result is
  // the time from which records may be missing, up to now.
  std::optional<Nanos> release(Bytes largest_record);

  // Stops the events, and returns how often they have happened.
  std::int64_t stop();

 private:
  struct Unmap {
    std::size_t bytes;
    void operator()(perf_event_mmap_page* page) const;
  };
  struct Ring {
    std::vector<Descriptor> events;  // the first one owns the ring
    std::unique_ptr<perf_event_mmap_page, Unmap> page;
    std::uint64_t collected = 0;
    std::vector<std::byte> straightened;  // a record that wraps around the ring's end

    std::uint64_t head() const;
    PerfRecord record_at(std::uint64_t position);
  };

  std::vector<Ring> rings_;
};

}  // namespace iopro
