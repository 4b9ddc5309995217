// FUSE requests. A thread of the daemon that takes one, takes no other, and then answers it has
// made its calls in between for that request. Of any other daemon nothing can be told.
#pragma once

#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/attribution.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Handoffs {
 public:
  Handoffs(Context& context, Files& files, Waiters& waiters, Blame& blame)
      : context_(context), files_(files), waiters_(waiters), blame_(blame) {}

  void sent(Thread& thread, Key id);
  void taken(const iopro_handoff& facts);
  void answered(const iopro_handoff& facts);

  // These two are for any thread, but only while there is any().
  bool any() const { return !serving_.empty(); }
  void waited(const Thread& thread, const Waiter& waiter);
  void returning(const Thread& thread, std::int32_t result);

  void clear();

 private:
  struct Handoff {
    Op row;  // for each of the daemon's calls
    Key inode = 0;
    Range range;
    CallRef call;
    bool reads = false;
    bool writes = false;
    Charge client;
    std::vector<Op> served;
    std::vector<Service> services;
    std::vector<Target> beneath;
    std::vector<Stage> stages;
  };

  Handoff* served_by(const Thread& thread);
  void confirm(Key id, Handoff& handoff);

  Context& context_;
  Files& files_;
  Waiters& waiters_;
  Blame& blame_;
  absl::flat_hash_map<Key, Handoff> live_;
  absl::flat_hash_map<std::uint32_t, Key> serving_;  // by thread
};

}  // namespace iopro::link
