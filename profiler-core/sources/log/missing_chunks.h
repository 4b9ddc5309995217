// Tracks the chunks that a damaged log lacks. A missing chunk may have held events up to the start
// of its CPU's next chunk. So no event can be trusted until every missing chunk is known to have
// ended.
#pragma once

#include <absl/container/flat_hash_set.h>
#include <linux/iopro.h>

#include <cstdint>

#include "profiler-core/sources/log/annotations.h"

namespace iopro {

class MissingChunks {
 public:
  explicit MissingChunks(std::uint32_t cpus) : cpus_(cpus) {}

  // `count` chunks from sequence number `first` are missing, or an unknown number if it is 0.
  void add(std::uint32_t first, std::uint32_t count) {
    if (count == 0 || count > kMostCounted || open_.size() > kMostCounted) {
      countable_ = false;
    } else {
      for (std::uint32_t index = 0; index < count; ++index) open_.insert(first + index);
    }
    cpus_seen_.clear();
    watermarks_ = 0;
  }

  // Takes each chunk that follows, and tells whether all missing ones ended before it began.
  bool ended_before(const iopro_chunk& chunk) {
    // A watermark seals every CPU's chunk just after its own time, so all have ended by the second.
    if ((chunk.flags & IOPRO_CHUNK_WATERMARK) != 0) return ++watermarks_ == 2;
    open_.erase(chunk.previous);
    if ((chunk.flags & IOPRO_CHUNK_ANNOTATIONS) == 0) cpus_seen_.insert(chunk.cpu);
    return (countable_ && open_.empty()) || cpus_seen_.size() == cpus_;
  }

 private:
  static constexpr std::uint32_t kMostCounted = 1024;

  std::uint32_t cpus_;
  absl::flat_hash_set<std::uint32_t> open_;
  absl::flat_hash_set<std::uint16_t> cpus_seen_;
  bool countable_ = true;
  int watermarks_ = 0;
};

}  // namespace iopro
