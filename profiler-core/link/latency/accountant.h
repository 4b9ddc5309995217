// Divides a call's time among the layers, and writes its Wait, Phase and Delay rows. It moves
// through the call from start to end and counts each nanosecond once, so the parts add up to the
// duration.
#pragma once

#include "profiler-core/link/latency/wait_queues.h"

namespace iopro::link {

// What has held a call up.
struct CallDelays {
  // Since it last had to wait for an inode's lock, and until then. Only the first passes on to
  // those who wait for that lock in turn.
  Blame latest;
  Blame earlier;
  Nanos lock_taken = 0;

  void set_latest_aside();
  void clear() {
    latest.clear();
    earlier.clear();
    lock_taken = 0;
  }
};

// The state of a call that the accountant works on.
struct TimedCall {
  Call row;
  Nanos accounted_until = 0;
  bool ended = false;
  // Set once the call syncs. It collects every request that the call submits, because a sync
  // depends even on those that end before it starts to wait.
  WaiterRef submitted;
  std::vector<RequestId> awaited;  // the requests that already have a Wait row
  // Set while an asynchronous call's time is that of its I/O, and not that of a thread.
  WaiterRef async_io;
  Pool<CallDelays>::Ref delays;  // null until it has any

  void clear() {
    row = blank<Call>;
    ended = false;
    awaited.clear();
    if (submitted) submitted = {};
    if (async_io) async_io = {};
    if (delays) delays = {};
  }
};

class Accountant {
 public:
  explicit Accountant(Context& context) : context_(context) {}

  // Accounts the time up to `until` as running in `layer`.
  void ran(TimedCall& call, Layer layer, Nanos until, bool on_storage) {
    const Nanos from = call.accounted_until;
    if (add_running_time(call, layer, until, on_storage) && context_.wants_phases()) {
      context_.sink.phase({call.row.id, from, until, layer});
    }
  }
  // The same, where no phases are wanted. Returns whether there was any such time.
  static bool add_running_time(TimedCall& call, Layer layer, Nanos until, bool on_storage) {
    const Nanos time = until - call.accounted_until;
    if (time <= 0 || call.ended || call.async_io) return false;
    call.row.latency.layers[raw(layer)] += time;
    if (on_storage) call.row.latency.storage += time;
    call.accounted_until = until;
    return true;
  }

  // Called when a wait ends. Accounts the time up to now, and writes the Wait rows.
  void waited(TimedCall& call, const Waiter& waiter);
  // Accounts a wait of which only the kind and the times are known.
  void waited_without_io(TimedCall& call, const Wait& wait, Layer layer);
  // Accounts the time up to `until` as spent in a worker thread's queue.
  void waited_for_worker(TimedCall& call, Nanos until);
  // Called just before the row of a finished call is written.
  void write_delays(TimedCall& call) {
    if (call.delays) write_delay_rows(call);
  }
  // Called when a sync ends. Writes a Wait row of no length for each request that it submitted and
  // did not have to wait for.
  void write_submitted_waits(TimedCall& call);

  void keep(IdsInUse& ids) const;

 private:
  // The start (+1) or the end (-1) of a span.
  struct Edge {
    Edge(Nanos at, const IoSpan* of, int by) : time(at), span(of), change(by) {}

    Nanos time;
    const IoSpan* span;
    int change;
  };

  [[gnu::always_inline]] inline void add_waiting_phase(TimedCall& call, Phase phase);
  Nanos take_others(TimedCall& call, Nanos at_most);
  bool account_nested_spans(TimedCall& call, const Waiter& waiter);
  [[gnu::noinline]] void account_spans(TimedCall& call, const Waiter& waiter);
  CallDelays& delays_of(TimedCall& call);
  [[gnu::noinline]] void take_blame(TimedCall& call, const Blame& blame);
  [[gnu::noinline]] void write_delay_rows(TimedCall& call);
  [[gnu::noinline]] void write_waits(TimedCall& call, const Waiter& waiter);

  Context& context_;
  std::vector<Edge> edges_;
  Pool<CallDelays> delays_;
  Nanos unphased_others_ = 0;  // of the wait that is being accounted
};

}  // namespace iopro::link
