// Made-up blktrace recordings.
#pragma once

#include <algorithm>
#include <string>
#include <utility>

#include "profiler-core/sources/blktrace/record.h"
#include "profiler-core/trace.h"
#include "tests/support/memory_file.h"
#include "tests/support/rows.h"

namespace iopro::test {

inline constexpr std::uint32_t kRead = blktrace::category(BLK_TC_READ);
inline constexpr std::uint32_t kWrite = blktrace::category(BLK_TC_WRITE);
inline constexpr std::uint32_t kOfRequest = blktrace::category(BLK_TC_FS);
inline constexpr Nanos kSecond = 1'000'000'000;

// Writes records of one CPU and one disk.
struct Records {
  Records& add(std::uint32_t action, std::uint64_t sector, std::uint32_t size,
               std::string_view payload = {}) {
    const blk_io_trace record{blktrace::kMagic,
                              ++sequence,
                              static_cast<std::uint64_t>(now += 10),
                              sector,
                              size,
                              action,
                              pid,
                              device,
                              0,
                              std::exchange(error, 0),
                              static_cast<std::uint16_t>(payload.size())};
    bytes.append(reinterpret_cast<const char*>(&record), sizeof record).append(payload);
    return *this;
  }
  Records& start(std::uint32_t kind, std::uint64_t sector, std::uint32_t size) {
    add(BLK_TA_QUEUE | kind, sector, size).add(BLK_TA_GETRQ | kind, sector, size);
    return add(BLK_TA_ISSUE | kOfRequest | kind, sector, size);
  }
  Records& end(std::uint32_t kind, std::uint64_t sector, std::uint32_t size) {
    return add(BLK_TA_COMPLETE | kOfRequest | kind, sector, size);
  }
  // Ordinary reads of 100 us, one a millisecond, on sectors of their own.
  Records& usual_reads(int count) {
    for (int read = 0; read < count; ++read, now += 900'000) {
      const std::uint64_t sector = 1'000'000 + std::uint64_t{sequence} * 8;
      start(kRead, sector, 4096).now += 100'000 - 10;
      end(kRead, sector, 4096);
    }
    return *this;
  }
  Records& wait(Nanos time) {
    now += time;
    return *this;
  }
  // As when the kernel's buffer is full.
  Records& lose(std::uint32_t records) {
    sequence += records;
    return *this;
  }

  std::string bytes;
  Nanos now = kSecond;
  std::uint32_t sequence = 0;
  std::uint32_t pid = 7;
  std::uint32_t device = blktrace::device_number(8, 0);
  std::uint16_t error = 0;
};

inline void read_into(Rows& rows, std::string_view bytes) {
  const MemoryFile file(bytes);
  Trace(file.path()).read(rows);
  std::ranges::sort(rows.requests, {}, &Request::id);
}

}  // namespace iopro::test
