// Whenever any program is attached to a function or detached from it, the kernel drops the exit
// hooks of the calls that are inside it, and does not count them. A second iopro does that, and so
// do other BPF tools. The loss shows in the thread's next record, which must not be taken for a
// part of the frames that were left open.
#pragma once

#include "profiler-core/sources/bpf/convert/page_cache.h"

namespace iopro::bpf {

class LostExits {
 public:
  LostExits(Encoder& log, PageCache& cache) : log_(log), cache_(cache) {}

  // Each gives up the thread's frames if the record cannot lie inside all of them.
  void check(Thread& thread, const raw_operation& record);
  void check(Thread& thread, std::uint32_t place);

 private:
  void abandon_frames(Thread& thread);

  Encoder& log_;
  PageCache& cache_;
};

}  // namespace iopro::bpf
