// Made-up recordings of ext4 on one NVMe disk, of any size, for tests and benchmarks.
#pragma once

#include <cstdint>

#include "tests/support/log_builder.h"

namespace iopro::test {

enum class WorkloadKind : std::uint8_t {
  direct_reads,
  cached_reads,
  fsyncs,     // a buffered write, an fsync and a commit
  writeback,  // buffered writes that a flusher thread writes later
  metadata,   // create, stat, rename and unlink, with commits and checkpoints
  mixed,
};

struct Workload {
  WorkloadKind kind = WorkloadKind::mixed;
  std::int64_t operations = 1000;
  std::int64_t events = 0;  // if not 0, go on to this many instead
  std::uint32_t files = 100;
  std::uint32_t threads = 4;
  std::uint32_t seed = 1;
  // If not 0, threads hop among CPUs and chunks end at random. Events and times stay the same.
  std::uint32_t layout_seed = 0;
};

// What the workload did: the witness for tests.
struct WorkloadTotals {
  std::int64_t calls = 0;
  std::int64_t requests = 0;  // with the flushes
  std::int64_t flushes = 0;
  std::int64_t commits = 0;
  Bytes read = 0;  // from the disk
  Bytes data_written = 0;
  Bytes journal_written = 0;
  Bytes metadata_written = 0;
};

WorkloadTotals write_workload(const Workload& workload, LogBuilder& log);

}  // namespace iopro::test
