// The sums that are kept for each program, file and cgroup.
#pragma once

#include <array>
#include <tuple>

#include "profiler-core/model/rows.h"

namespace iopro {

// In the order in which outputs list them.
inline constexpr std::array kClasses{IoClass::data, IoClass::journal, IoClass::metadata,
                                     IoClass::other};

// Bytes in one direction: what programs asked for, and what the disks did for it.
struct Flow {
  Bytes program = 0;
  std::array<Bytes, kClasses.size()> classes{};

  Bytes of(IoClass io_class) const { return classes[raw(io_class)]; }
  Bytes disk() const { return classes[0] + classes[1] + classes[2] + classes[3]; }
  Flow& operator+=(const Flow& other);
};

struct Usage {
  std::int64_t calls = 0;
  Nanos call_time = 0;
  Flow read;
  Flow written;

  Bytes disk() const { return read.disk() + written.disk(); }
  bool moved_bytes() const { return disk() + read.program + written.program > 0; }
  bool idle() const { return calls == 0 && disk() == 0; }
  // What rankings sort by.
  auto weight() const { return std::tuple(disk(), read.program + written.program, calls); }
  Usage& operator+=(const Usage& other);

  void add(const Call& row) {
    ++calls;
    call_time += row.end == kNone ? 0 : row.end - row.start;
    read.program += row.bytes_read;
    written.program += row.bytes_written;
  }
  // For a total of all programs. The client's own call has counted a FUSE daemon's bytes already.
  void count_once(const Service& row) {
    read.program -= row.bytes_read;
    written.program -= row.bytes_written;
  }
  void add(IoType type, IoClass io_class, Bytes disk_bytes) {
    (type == IoType::read ? read : written).classes[raw(io_class)] += disk_bytes;
  }
};

// For sums by file, after a call has been added to that of its target. A copy reads its target and
// writes its other file, whose sum `usage_of(Target)` gives.
template <typename UsageOf>
void move_copied_bytes(const Call& row, Usage& of_target, UsageOf usage_of) {
  if (row.other_file == FileId::none || row.bytes_read <= 0) return;
  of_target.written.program -= row.bytes_written;
  usage_of(Target{row.other_file, row.other_path}).written.program += row.bytes_written;
}

// Bytes by what the page cache did with them; see CacheType.
struct CacheUsage {
  Bytes hit = 0;
  Bytes pending = 0;
  Bytes miss = 0;
  Bytes readahead = 0;
  Bytes readahead_used = 0;
  Bytes refault = 0;
  Bytes mapped_read = 0;  // what page faults read from the disk, or mapped after a readahead
  Bytes mapped_written = 0;

  void add(const CacheOp& row);
  CacheUsage& operator+=(const CacheUsage& other);
  Bytes read() const { return hit + pending + miss; }
  Bytes filled() const { return miss + readahead; }
};

}  // namespace iopro
