// Finds out what holds a bio between its submission and its request: a cgroup's limit, a full
// queue, or a stacked device's thread.
#pragma once

#include "profiler-core/link/block/block_layer.h"
#include "profiler-core/link/tasks/threads.h"

namespace iopro::link {

class HeldBios {
 public:
  HeldBios(Context& context, Threads& threads, BlockLayer& block)
      : context_(context), threads_(threads), block_(block) {}

  void limited(const LimitedEvent& event);
  // Called when a bio that was made from another is submitted.
  [[gnu::noinline]] void passed_down(const Thread* thread, LiveBio& bio);
  // Called when the bio has become a request, or joined one.
  void joined(LiveBio& bio) {
    if (context_.now - bio.offered >= kShortestDelay) explain(bio);
  }
  // Called when the thread has made a request, and when it sends those in its plug on their way.
  void requested(Thread& thread, RequestKey key, bool starts_plug);
  void unplugged(Thread& thread);
  // Called at the end of a wait for a tag, in rq_qos, or for a frozen queue.
  void end_wait(Thread& thread, Waiter& waiter);

 private:
  Thread* submitter_of(const LiveBio& bio);
  TextId cgroup_of(const LiveBio& bio) const;
  [[gnu::noinline]] void explain(LiveBio& bio);

  Context& context_;
  Threads& threads_;
  BlockLayer& block_;
};

}  // namespace iopro::link
