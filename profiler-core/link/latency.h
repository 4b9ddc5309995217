// Tells where a call's time went. Every nanosecond is counted once, so the parts add up.
#pragma once

#include "profiler-core/link/thread.h"

namespace iopro::link {

class Accountant {
 public:
  explicit Accountant(Context& context) : context_(context) {}

  // The call ran in `layer` until then.
  void ran(LiveCall& call, Layer layer, Nanos until) {
    if (until <= call.accounted || call.ended || call.in_flight) return;
    call.row.latency.layers[raw(layer)] += until - call.accounted;
    if ((context_.wants & kWantPhases) != 0) {
      context_.sink.phase({call.row.id, call.accounted, until, layer});
    }
    call.accounted = until;
  }

  // The thread's calls ran where it now stands.
  void ran(Thread& thread, Nanos until) {
    if (thread.call() == nullptr) return;
    const Layer layer = thread.below != kInItsFrame ? thread.below : thread.frames.back().layer;
    for (const CallRef& call : thread.calls) ran(*call, layer, until);
  }

  // The call has waited until now. Also makes its Wait rows.
  void waited(LiveCall& call, const Waiter& waiter);
  // Rows of no length, for the requests that a sync submitted and did not have to wait for.
  void write_unwaited(LiveCall& call);

 private:
  struct Edge {
    Edge(Nanos at, const Stage* of, int by) : time(at), stage(of), change(by) {}

    Nanos time;
    const Stage* stage;
    int change;
  };

  void add(LiveCall& call, Phase phase);
  void sweep(LiveCall& call, const Waiter& waiter);
  void write_waits(LiveCall& call, const Waiter& waiter);

  Context& context_;
  std::vector<Edge> edges_;
};

}  // namespace iopro::link
