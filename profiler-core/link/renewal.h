// Bounds what a live linker remembers of names, mounts, inodes and cgroups.
//
// A recorder announces each of them once. But the kernel may cache millions of files that nobody
// will touch again, and no event tells of a cgroup's end. So when there are many, the linker calls
// them all *stale*, and has the recorder announce each anew before its next use. Once the log has
// passed the time of that request, those that are still stale can go.
#pragma once

#include "profiler-core/link/linker.h"
#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/threads.h"

namespace iopro::link {

class Renewal {
 public:
  Renewal(const LinkerOptions& options, Paths& paths, Files& files, Threads& threads)
      : announce_again_(options.announce_again),
        growth_(options.sweeps == Sweeps::after_every_batch ? 0 : kUsualGrowth),
        paths_(paths),
        files_(files),
        threads_(threads) {}

  // Called between two batches of events. Returns true if stale objects have been given up, and a
  // sweep must follow.
  bool step(Nanos now) {
    if (!announce_again_ || now < not_before_) return false;
    if (std::exchange(is_waiting_, false)) {
      paths_.forget_stale();
      files_.release_stale();
      threads_.forget_stale_cgroups();
      kept_ = kAll;
      return true;
    }
    kept_ = std::min(kept_, count());
    if (count() >= kept_ + growth_) request(now);
    return false;
  }

 private:
  static constexpr std::size_t kUsualGrowth = 50'000;  // a file takes two
  static constexpr std::size_t kAll = SIZE_MAX;
  // For a hook that was under way at the request to finish.
  static constexpr Nanos kGrace = 250'000'000;

  std::size_t count() const {
    return paths_.names() + paths_.mounts() + files_.inodes() + threads_.cgroups();
  }

  void request(Nanos now) {
    const Nanos from = announce_again_();
    not_before_ = std::max(from, now) + kGrace;
    is_waiting_ = from != kNone;
    if (!is_waiting_) return;
    paths_.mark_stale();
    files_.mark_stale();
    threads_.mark_cgroups_stale();
  }

  std::function<Nanos()> announce_again_;
  std::size_t growth_;
  Paths& paths_;
  Files& files_;
  Threads& threads_;
  std::size_t kept_ = 0;  // the lowest count since the last renewal
  Nanos not_before_ = 0;
  bool is_waiting_ = false;
};

}  // namespace iopro::link
