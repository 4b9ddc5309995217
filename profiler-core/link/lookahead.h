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

  // Not while all that it would fetch is likely to be in the cache anyway.
  bool pays() const {
    constexpr std::size_t kFewThreads = 64;
    constexpr std::size_t kFewNames = 4096;
    return threads_.count() > kFewThreads || paths_.names() > kFewNames;
  }

  // Called just before event `at` of the batch is handled.
  void prefetch(std::span<const Event> batch, std::size_t at) const {
    if (at + kEventsAhead >= batch.size()) return;
    __builtin_prefetch(&batch[at + kEventsAhead]);
    __builtin_prefetch(batch[at + kPayloadsAhead].payload);
    __builtin_prefetch(threads_.on(batch[at + kThreadsAhead].cpu));
    if (const Thread* thread = threads_.on(batch[at + kFramesAhead].cpu)) thread->prefetch();
    if (at % kSubjectsAtOnce == 0) prefetch_subjects(&batch[at + kSubjectsAhead]);
  }

 private:
  static constexpr std::size_t kFramesAhead = 2;
  static constexpr std::size_t kThreadsAhead = 6;
  static constexpr std::size_t kSubjectsAhead = 4;
  static constexpr std::size_t kSubjectsAtOnce = 32;
  static constexpr std::size_t kPayloadsAhead = 64;
  static constexpr std::size_t kEventsAhead = 128;

  void prefetch_subjects(const Event* events) const {
    static_assert(kSubjectsAtOnce <= 32);
    constexpr std::uint64_t kWithSubject = 1ULL << IOPRO_EV_IO_CALL | 1ULL << IOPRO_EV_VFS;
    std::uint32_t found = 0;
    for (std::size_t at = 0; at < kSubjectsAtOnce; ++at) {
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
