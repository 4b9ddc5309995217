// Tells where a call's time went. Every nanosecond is counted once, so the parts add up.
#pragma once

#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Accountant {
 public:
  explicit Accountant(Context& context) : context_(context) {}

  // The call ran in `layer` until then.
  void ran(LiveCall& call, Layer layer, Nanos until, bool on_storage) {
    if (until <= call.accounted || call.ended || call.in_flight) return;
    call.row.latency.layers[raw(layer)] += until - call.accounted;
    call.row.latency.storage += on_storage ? until - call.accounted : 0;
    if ((context_.wants & kWantPhases) != 0) {
      context_.sink.phase({call.row.id, call.accounted, until, layer});
    }
    call.accounted = until;
  }

  // The thread's calls ran where it now stands.
  void ran(Thread& thread, Nanos until) {
    if (thread.call() == nullptr) return;
    const Frame& frame = thread.frames.back();
    const Layer layer = thread.below != kInItsFrame ? thread.below : frame.layer;
    for (const CallRef& call : thread.calls) ran(*call, layer, until, frame.on_storage);
  }

  // The call has waited until now. Also makes its Wait rows.
  void waited(LiveCall& call, const Waiter& waiter);
  // The one wait that is known of a restated call.
  void waited_once(LiveCall& call, const Wait& wait, Layer layer);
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
