// Answers the question on whose behalf a thread acts at this moment: for the owners of its work
// frame, else for its call, else for itself.
#pragma once

#include "profiler-core/link/charges/owner_set.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Attribution {
 public:
  explicit Attribution(Context& context) : context_(context) {}

  // There is always at least one charge, which may be `unknown`. They last until the next call.
  Owners owners(Thread& thread);
  Charge first_owner(Thread& thread) { return owners(thread).charges.front(); }

  // Appends `bytes`, shared equally among the owners.
  void share(Thread& thread, const Purpose& purpose, Bytes bytes, Slices& to);
  // Appends the bytes `range` of `file`. If the thread works for a loop device, the bytes keep the
  // owners and the files that they had in the loop device's request.
  void charge_file_range(Thread& thread, Target file, Range range, Via via, Slices& to);

 private:
  [[gnu::always_inline]] inline void charge_call(Thread& thread, const Call& call,
                                                 Charge& charge) const;
  [[gnu::always_inline]] static inline void append_file_range(Charge charge, Target file,
                                                              Range range, Via via, Slices& to);
  [[gnu::noinline]] void charge_file_range_of_work(Thread& thread, Target file, Range range,
                                                   Via via, Slices& to);

  Context& context_;
  Charge single_;  // holds the result of owners() where no work frame does
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
