// Links the calls of a FUSE daemon to the requests that they serve. If a thread of the daemon takes
// a request, takes no other, and then answers it, its calls in between were for that request. A
// daemon that works in any other way gets no links.
#pragma once

#include "profiler-core/link/objects/files.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class Fuse {
 public:
  Fuse(Context& context, Files& files, WaitQueues& wait_queues, Attribution& attribution)
      : context_(context), files_(files), wait_queues_(wait_queues), attribution_(attribution) {}

  // The three steps of a request. `daemon` is the thread that takes or answers it.
  void sent(Thread& thread, FuseKey key);
  void taken(FuseKey key, Tid daemon);
  void answered(FuseKey key, Tid daemon);

  // While any thread is serving, these two must be called whenever a wait or a call ends.
  bool any_serving() const { return !serving_.empty(); }
  void wait_ended(const Thread& thread, const Waiter& waiter);
  void call_returning(const Thread& thread, std::int32_t result);

  void clear();
  void keep(IdsInUse& ids) const;

 private:
  struct PendingRequest {
    Op row;  // the pattern for the `serve` row of each of the daemon's calls
    InodeKey inode{};
    Range range;
    CallRef call;
    bool reads = false;
    bool writes = false;
    Charge client;
    // What the daemon has done so far. It is thrown away unless the same thread answers.
    std::vector<Op> served;
    std::vector<Service> services;
    std::vector<Target> lower_files;
    std::vector<IoSpan> spans;
  };

  PendingRequest* served_by(const Thread& thread);
  void write_links(FuseKey key, PendingRequest& request);

  Context& context_;
  Files& files_;
  WaitQueues& wait_queues_;
  Attribution& attribution_;
  absl::flat_hash_map<FuseKey, PendingRequest> live_;
  absl::flat_hash_map<Tid, FuseKey> serving_;
};

}  // namespace iopro::link
