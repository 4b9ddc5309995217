// Finds out who holds the inode locks that threads wait for. The log has only the waits, so the
// holder is the thread that is inside an operation which takes that lock, and does not wait for it.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/threads.h"

namespace iopro::link {

class InodeLocks {
 public:
  InodeLocks(Context& context, Files& files, Threads& threads)
      : context_(context), files_(files), threads_(threads) {}

  void begin_wait(InodeKey inode);
  // `acquired` is false if the wait was abandoned.
  void end_wait(const Thread& thread, Waiter& waiter, bool acquired);
  void keep(IdsInUse& ids) const;

  // The other two need be called only while this holds.
  bool any_contended() const { return !contended_.empty(); }
  // Called before an operation's frame is pushed, and after it has been popped.
  [[gnu::noinline]] void operation_begins(Thread& thread, std::uint8_t op);
  [[gnu::noinline]] void operation_ended(const Thread& thread, const Frame& frame);

 private:
  struct Lock {
    InodeKey inode{};
    std::string_view folder;  // its path, if it is a directory
    PathId folder_id{};
    bool locks_reads = false;
    int waiters = 0;
    Nanos since = 0;  // when the first of them came
    History holders;  // by the nanosecond from then on, without a break
    Nanos blamed_until = 0;
    Tid holder{};  // if it had to wait for the lock, and has not been seen to release it
    std::optional<Culprit> last_holder;
  };

  std::string_view folder_of(const Frame& frame) const;
  bool takes(const Frame& frame, const Lock& lock) const;
  const Frame* frame_holding(Thread& thread, const Lock& lock) const;
  void blame_holder(Lock& lock, const Thread& thread, const Frame& frame);
  void blame_unseen_holder(Lock& lock, const Thread& acquirer);

  Context& context_;
  Files& files_;
  Threads& threads_;
  absl::flat_hash_map<InodeKey, Lock> contended_;
  absl::flat_hash_map<std::string_view, InodeKey> folders_;  // the directories among them
};

}  // namespace iopro::link
