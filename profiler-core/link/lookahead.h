// Prefetches what the coming events will need. They were decoded on another core, and a trace has
// more threads and files than the CPU's cache holds. It avoids branching on the events' types, as
// those branches would be mispredicted.
#pragma once

#include <bit>

#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/threads.h"
#include "profiler-core/sources/log/format.h"

namespace iopro::link {

class Lookahead {
 public:
  Lookahead(const Threads& threads, const Paths& paths, const Files& files)
      : threads_(threads), paths_(paths), files_(files) {}

  static constexpr std::size_t kStretch = 32;

  // Called before each stretch of events, with all that is left of the batch.
  void prefetch_stretch(std::span<const Event> rest) const {
    // With fewer, all are likely to be in the cache anyway.
    constexpr std::size_t kFewNames = 4096;
    if (rest.size() < 4 * kStretch) return;
    prefetch_bytes<kStretch * sizeof(Event)>(&rest[3 * kStretch]);
    prefetch_bytes<kStretch * kUsualPayloadBytes>(rest[kStretch].payload);
    if (paths_.names() > kFewNames) prefetch_subjects(&rest[kSubjectsAhead]);
  }

  bool has_many_threads() const {
    constexpr std::size_t kFewThreads = 64;
    return threads_.count() > kFewThreads;
  }
  // Called before an event that is not in the batch's last stretch.
  void prefetch_threads(const Event* event) const {
    __builtin_prefetch(threads_.on(event[kThreadsAhead].cpu));
    if (const Thread* thread = threads_.on(event[kFramesAhead].cpu)) thread->prefetch();
  }

 private:
  static constexpr std::size_t kFramesAhead = 2;
  static constexpr std::size_t kThreadsAhead = 6;
  static constexpr std::size_t kSubjectsAhead = 8;
  static constexpr std::size_t kUsualPayloadBytes = 24;

  template <std::size_t kBytes>
  static void prefetch_bytes(const void* from) {
    constexpr std::size_t kCacheLine = 64;
    for (std::size_t at = 0; at < kBytes; at += kCacheLine) {
      __builtin_prefetch(static_cast<const std::byte*>(from) + at, 0, 0);
    }
  }

  void prefetch_subjects(const Event* events) const {
    static_assert(kStretch <= 32);
    constexpr std::uint64_t kWithSubject = 1ULL << IOPRO_EV_IO_CALL | 1ULL << IOPRO_EV_VFS;
    std::uint32_t found = 0;
    for (std::size_t at = 0; at < kStretch; ++at) {
      found |= (kWithSubject >> events[at].type % IOPRO_TYPES & 1) << at;
    }
    for (; found != 0; found &= found - 1) {
      const Event& event = events[std::countr_zero(found)];
      const auto subject = load<iopro_subject>(
          event.payload + (event.type == IOPRO_EV_VFS ? 0 : offsetof(iopro_io_call, subject)));
      paths_.prefetch(NameKey{subject.name});
      files_.prefetch(InodeKey{subject.inode});
    }
  }

  const Threads& threads_;
  const Paths& paths_;
  const Files& files_;
};

}  // namespace iopro::link
