// Who is behind what a thread does at this moment: its call, those it works for, or the kernel.
#pragma once

#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Blame {
 public:
  explicit Blame(Context& context) : context_(context) {}

  // Never empty. Valid until the next use.
  Owners owners(Thread& thread);

  // Appends `bytes`, shared among the owners.
  void share(Thread& thread, const Ground& ground, Bytes bytes, Pieces& to);
  // The same for a range of `file`. Beneath a loop device, the upper request's pieces carry on.
  void file_bytes(Thread& thread, Target file, Range range, Via via, Pieces& to);

  // The work frame that decides who the owners are, if it is not a call that does.
  static std::pair<const Frame*, const Work*> work(const Thread& thread);

 private:
  Context& context_;
  Charge single_;
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
