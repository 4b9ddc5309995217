// Chunks that a log lacks. Each may hold events up to its CPU's next chunk, so nothing can be
// trusted until all of them are known to have ended.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <linux/iopro.h>

#include <cstdint>

namespace iopro {

class Hole {
 public:
  explicit Hole(std::uint32_t cpus) : cpus_(cpus) {}

  // `count` chunks from sequence number `first` are missing, or an unknown number if it is 0.
  void widen(std::uint32_t first, std::uint32_t count) {
    if (count == 0 || count > kMostCounted || open_.size() > kMostCounted) {
      countable_ = false;
    } else {
      for (std::uint32_t index = 0; index < count; ++index) open_.insert(first + index);
    }
    heard_from_.clear();
    watermarks_ = 0;
  }

  // Takes each chunk that follows, and tells whether all missing ones ended before it began.
  bool closed_by(const iopro_chunk& chunk) {
    // The chunks that a watermark seals may hold events just past it, but not past the next.
    if ((chunk.flags & IOPRO_CHUNK_WATERMARK) != 0) return ++watermarks_ == 2;
    open_.erase(chunk.previous);
    heard_from_.insert(chunk.cpu);
    return (countable_ && open_.empty()) || heard_from_.size() == cpus_;
  }

 private:
  static constexpr std::uint32_t kMostCounted = 1024;

  std::uint32_t cpus_;
  absl::flat_hash_set<std::uint32_t> open_;
  absl::flat_hash_set<std::uint16_t> heard_from_;
  bool countable_ = true;
  int watermarks_ = 0;
};

}  // namespace iopro
