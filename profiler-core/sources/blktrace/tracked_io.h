// A bio or request in flight, and the keys by which its later records find it.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "profiler-core/sources/blktrace/record.h"

namespace iopro::blktrace {

// What the rest of the recording holds for an issued request, or for a bio of a disk that has no
// requests.
enum class Outcome : std::uint8_t {
  ordinary,
  never_completed,  // no completion: it was lost, or the request is issued again
  ends_with_tail,   // only its last part has a completion, as when device mapper splits it
  doubtful,         // of a completion: lost records leave it unclear whose it is
};

// A bio. Once the bio has been given a request, this stands for that request too, under one ID.
struct TrackedIo {
  enum class State : std::uint8_t { queued, merged, request };

  std::uint32_t id = 0;
  std::uint32_t tid = 0;
  std::uint64_t key = 0;
  std::uint64_t sector = 0;
  std::uint32_t bytes = 0;
  std::uint32_t unfinished = 1;  // counts itself, and the bios split from it
  std::uint64_t completed = 0;   // bytes, of a bio that completes in parts
  std::int64_t record = kNone;   // the index of the record that began its wait
  Nanos since = 0;
  BioId bio{};
  RequestId request{};
  TrackedIo* split_from = nullptr;
  TrackedIo* next_member = nullptr;  // of the same request
  State state = State::queued;
  Outcome outcome = Outcome::ordinary;
  IoFlags flags = 0;
  std::uint8_t error = 0;  // the first among its parts, as an index of IOPRO_ERRNOS
  bool inserted = false;
  bool in_flush_sequence = false;
};

// An I/O stays readable after its release, until the next one is made.
class TrackedIoPool {
 public:
  TrackedIo* make(const Record& record) {
    if (free_.empty()) free_.push_back(&all_.emplace_back());
    TrackedIo* io = free_.back();
    free_.pop_back();
    *io = {
        .tid = record.pid, .sector = record.sector, .bytes = record.bytes, .flags = record.flags()};
    return io;
  }
  void release(TrackedIo* io) {
    io->record = kNone;
    free_.push_back(io);
  }
  const std::deque<TrackedIo>& all() const { return all_; }

 private:
  std::deque<TrackedIo> all_;
  std::vector<TrackedIo*> free_;
};

inline std::uint64_t sector_after(std::uint64_t sector, std::uint32_t bytes) {
  return sector + bytes / kSectorBytes;
}

// Reads, writes, discards and passthrough commands never pair with each other.
inline std::uint64_t key_at(const Record& record, std::uint64_t sector) {
  constexpr unsigned kSectorBits = 62;
  std::uint64_t kind = record.has(BLK_TC_WRITE) ? 1 : 0;
  if (record.has(BLK_TC_DISCARD)) kind = 2;
  if (record.has(BLK_TC_PC)) kind = 3;
  return kind << kSectorBits | (sector & ((std::uint64_t{1} << kSectorBits) - 1));
}

// The sector differs among the records of a request without data, and of a zone append.
inline std::uint64_t request_key(const Record& record) {
  return key_at(record, record.bytes == 0 || record.has(kZoneAppend) ? 0 : record.sector);
}

// On a disk without requests a bio is looked up by its last sector, as drivers advance its first.
inline std::uint64_t bio_key(const Record& record) {
  return key_at(record, sector_after(record.sector, record.bytes));
}

// How well an I/O suits a record.
enum class Fit : std::uint8_t { none, poor, fair, good, exact };

// For a request's completion, which may be of only a part.
inline Fit fit_by_size(const TrackedIo& io, const Record& record) {
  if (io.bytes == record.bytes) return Fit::exact;
  return io.bytes > record.bytes && record.bytes != 0 ? Fit::poor : Fit::none;
}

// Whether a bio is still whole, and the record completes all of it.
inline Fit fit_whole(const TrackedIo& bio, const Record& record) {
  return bio.bytes == record.bytes && bio.completed == 0 ? Fit::exact : Fit::none;
}

// Leaves what a partial completion did not cover, and returns its key.
inline std::uint64_t cut_front(TrackedIo& request, const Record& completion) {
  request.sector = sector_after(request.sector, completion.bytes);
  request.bytes -= completion.bytes;
  return key_at(completion, request.sector);
}

}  // namespace iopro::blktrace
