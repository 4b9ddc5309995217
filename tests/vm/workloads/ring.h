// The least of io_uring that a workload needs. It is linked statically for arm64 too, where there
// is no liburing.
#pragma once

#include <linux/io_uring.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>

#include "tests/vm/workloads/checked.h"

namespace workload {

class Ring {
 public:
  explicit Ring(unsigned flags = 0)
      : layout_{.flags = flags},
        fd_(checked(static_cast<int>(syscall(SYS_io_uring_setup, kEntries, &layout_)), "io_uring")),
        queue_(map(layout_.sq_off.array + kEntries * sizeof(unsigned), MAP_SHARED, fd_)),
        entries_(reinterpret_cast<io_uring_sqe*>(
            map(kEntries * sizeof(io_uring_sqe), MAP_SHARED, fd_, IORING_OFF_SQES))) {}

  void add(const io_uring_sqe& entry) {
    entries_[added_] = entry;
    reinterpret_cast<unsigned*>(queue_ + layout_.sq_off.array)[added_] = added_;
    std::atomic_ref(*reinterpret_cast<unsigned*>(queue_ + layout_.sq_off.tail)) = ++added_;
  }
  void submit() { enter(0, 0); }
  void submit_and_wait() { enter(added_, IORING_ENTER_GETEVENTS); }

 private:
  static constexpr unsigned kEntries = 8;

  void enter(unsigned completions, unsigned flags) {
    submitted_ += checked(
        syscall(SYS_io_uring_enter, fd_, added_ - submitted_, completions, flags, nullptr, 0),
        "io_uring_enter");
  }

  io_uring_params layout_;
  int fd_;
  char* queue_;
  io_uring_sqe* entries_;
  unsigned added_ = 0;
  unsigned submitted_ = 0;
};

}  // namespace workload
