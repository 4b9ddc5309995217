#include "profiler-core/link/latency/accountant.h"

#include <ranges>

namespace iopro::link {
namespace {

// The spans that are under way in one layer.
struct LayerLoad {
  int count = 0;
  int flushes = 0;
  const IoSpan* longest = nullptr;
};

// Whether the end of the I/O is what wakes the waiter.
bool woken_by_io(WaitKind kind) {
  switch (kind) {
    case WaitKind::folio_lock:
    case WaitKind::folio_writeback:
    case WaitKind::buffer:
    case WaitKind::direct_drain:
    case WaitKind::bio:
    case WaitKind::request:
    case WaitKind::direct:
      return true;
    default:
      return false;
  }
}

// A call's requests stand behind each other and behind their commit, which is all its own work. A
// thread's asynchronous calls are separate, and can be in each other's way.
bool is_own_work(const Call& call, const Culprit& culprit) {
  return culprit.reason == DelayReason::queue && culprit.actor == call.actor &&
         call.actor != ActorId::none && !call.asynchronous &&
         (culprit.target.file == call.target.file || culprit.io_class != IoClass::data);
}

}  // namespace

Nanos Accountant::take_others(TimedCall& call, Nanos at_most) {
  const Nanos others = std::min(at_most, unphased_others_);
  unphased_others_ -= others;
  call.row.latency.others += others;
  return others;
}

void Accountant::add_waiting_phase(TimedCall& call, Phase phase) {
  const Nanos duration = phase.end - call.accounted_until;
  if (duration <= 0) return;
  Latency& latency = call.row.latency;
  latency.layers[raw(phase.layer)] += duration;
  if (phase.flush) latency.flush += duration;
  phase.others = take_others(call, duration);
  if (context_.wants_phases()) {
    phase.call = call.row.id;
    phase.start = call.accounted_until;
    phase.waiting = true;
    context_.sink.phase(phase);
  }
  call.accounted_until = phase.end;
}

// Most waits are for one request, whose time in each layer lies within that in the layer above. The
// sums then need no sweep. Returns false, and does nothing, for other waits.
bool Accountant::account_nested_spans(TimedCall& call, const Waiter& waiter) {
  if (context_.wants_phases()) return false;
  std::array<Range, 3> times;  // in the block layer, the driver and the device
  for (const IoSpan& span : waiter.spans) {
    if (span.start >= span.end) continue;
    Range& time = times[raw(span.layer) - raw(Layer::block)];
    if (span.flush) return false;
    if (time.empty()) {
      time = {span.start, span.end};
    } else if (span.start <= time.to && time.from <= span.end) {
      time = {std::min(time.from, span.start), std::max(time.to, span.end)};
    } else {
      return false;
    }
  }
  const auto [block, driver, device] = times;
  const auto is_within = [](Range inner, Range outer) {
    return inner.empty() || (outer.from <= inner.from && inner.to <= outer.to);
  };
  if (!is_within(device, driver) || !is_within(driver, block)) return false;
  const Nanos from = call.accounted_until;
  if (block.empty() || block.to <= from) return true;
  const auto rest_of = [&](Range time) {
    return time.empty() ? 0 : std::max<Nanos>(time.to - std::max(time.from, from), 0);
  };
  auto& layers = call.row.latency.layers;
  layers[raw(Layer::device)] += rest_of(device);
  layers[raw(Layer::driver)] += rest_of(driver) - rest_of(device);
  layers[raw(Layer::block)] += rest_of(block) - rest_of(driver);
  layers[raw(waiter.layer)] += block.to - from - rest_of(block);
  take_others(call, block.to - from);
  call.accounted_until = block.to;
  return true;
}

// Sweeps over the spans of the I/O, and gives each moment to the deepest layer that is at work.
void Accountant::account_spans(TimedCall& call, const Waiter& waiter) {
  edges_.clear();
  // Spans nest and requests follow each other, so the edges come nearly sorted.
  for (auto span = waiter.spans.begin(); span != waiter.spans.end();) {
    const auto first = span;
    for (; span != waiter.spans.end() && span->request == first->request; ++span) {
      if (span->start < span->end) edges_.emplace_back(span->start, &*span, 1);
    }
    for (const IoSpan& inner : std::views::reverse(std::span(first, span))) {
      if (inner.start < inner.end) edges_.emplace_back(inner.end, &inner, -1);
    }
  }
  const auto earlier = [](const Edge& a, const Edge& b) {
    return a.time != b.time ? a.time < b.time : a.span < b.span;
  };
  if (!std::ranges::is_sorted(edges_, earlier)) std::ranges::sort(edges_, earlier);
  std::array<LayerLoad, 3> loads{};
  for (const Edge& edge : edges_) {
    if (edge.time > call.accounted_until) {
      Phase phase{.end = edge.time, .layer = waiter.layer};
      const auto deepest = std::find_if(loads.rbegin(), loads.rend(),
                                        [](const LayerLoad& load) { return load.count > 0; });
      if (deepest != loads.rend()) {
        phase.layer = deepest->longest->layer;
        phase.flush = deepest->flushes > 0;
        phase.request = deepest->longest->request;
      }
      add_waiting_phase(call, phase);
    }
    const IoSpan& span = *edge.span;
    LayerLoad& load = loads[raw(span.layer) - raw(Layer::block)];
    // The phase names the request that lasts longest. A bio's own span names none.
    const bool better = load.count == 0 || load.longest->request == RequestId::none ||
                        (span.request != RequestId::none && span.end > load.longest->end);
    if (edge.change > 0 && better) load.longest = &span;
    load.count += edge.change;
    load.flushes += span.flush ? edge.change : 0;
  }
}

void Accountant::write_waits(TimedCall& call, const Waiter& waiter) {
  Wait row{call.row.id, std::max(waiter.start, call.row.start), kNone, waiter.kind};
  row.commit = waiter.commit;
  // Spans come in the order in which their requests ended. The wait is cut at each end.
  for (const IoSpan& span : waiter.spans) {
    if (span.layer != Layer::block || span.request == RequestId::none) continue;
    if (row.request != RequestId::none) {
      context_.sink.wait(row);
      row.start = row.end;
    }
    row.end = std::max(span.end, row.start);
    row.request = span.request;
    if (call.submitted) call.awaited.push_back(span.request);
    row.commit = span.commit != CommitId::none ? span.commit : waiter.commit;
  }
  row.end = context_.now;
  context_.sink.wait(row);
}

void Accountant::write_submitted_waits(TimedCall& call) {
  std::ranges::sort(call.awaited);
  for (const IoSpan& span : call.submitted->spans) {
    if (span.layer != Layer::block || span.request == RequestId::none ||
        std::ranges::binary_search(call.awaited, span.request)) {
      continue;
    }
    const Nanos time = call.row.end == kNone ? span.end : std::min(span.end, call.row.end);
    context_.sink.wait({call.row.id, time, time, WaitKind::submitted, span.request, span.commit});
  }
}

void Accountant::waited_without_io(TimedCall& call, const Wait& wait, Layer layer) {
  ran(call, Layer::syscall, wait.start, false);
  add_waiting_phase(call, {.end = wait.end, .layer = layer});
  context_.sink.wait(wait);
}

void CallDelays::set_latest_aside() {
  earlier.add(latest);
  latest.clear();
}

CallDelays& Accountant::delays_of(TimedCall& call) {
  if (!call.delays) call.delays = delays_.make();
  return *call.delays;
}

void Accountant::take_blame(TimedCall& call, const Blame& blame) {
  const Nanos unaccounted = std::max<Nanos>(context_.now - call.accounted_until, 0);
  if (blame.total() > unaccounted) {
    // A wait inside this one has taken some of its time.
    Blame rest;
    rest.add_divided(unaccounted, blame.shares());
    return take_blame(call, rest);
  }
  delays_of(call).latest.add(blame);
  const auto& actors = context_.catalog.actors;
  const ProcessId own = actors[call.row.actor].process;
  for (const auto& [culprit, time] : blame.shares()) {
    if (culprit.actor != ActorId::none && actors[culprit.actor].process != own)
      unphased_others_ += time;
  }
}

void Accountant::write_delay_rows(TimedCall& call) {
  call.delays->set_latest_aside();
  for (const auto& [culprit, time] : call.delays->earlier.shares()) {
    if (is_own_work(call.row, culprit)) continue;
    const bool limit = culprit.reason == DelayReason::limit;
    context_.sink.delay(
        {.call = call.row.id,
         .victim = call.row.actor,
         .time = time,
         .reason = culprit.reason,
         .culprit = {.actor = culprit.actor,
                     .target = culprit.target,
                     .io_class = culprit.io_class,
                     .via = culprit.via},
         .type = culprit.type,
         .cgroup = limit ? culprit.limited : context_.catalog.actors[culprit.actor].cgroup,
         .call_end = call.row.end,
         .call_target = call.row.target,
         .call_other_path = call.row.other_path});
  }
}

void Accountant::waited_for_worker(TimedCall& call, Nanos until) {
  const Nanos time = until - call.accounted_until;
  if (time >= kShortestDelay) delays_of(call).latest.add({.reason = DelayReason::worker}, time);
  add_waiting_phase(call, {.end = until, .layer = Layer::wake});
}

void Accountant::waited(TimedCall& call, const Waiter& waiter) {
  if (call.ended) return;
  const Nanos from = call.accounted_until;
  if (waiter.blame.total() > 0) take_blame(call, waiter.blame);
  if (waiter.kind == WaitKind::inode_lock) {
    delays_of(call).set_latest_aside();
    call.delays->lock_taken = context_.now;
  }
  if (!account_nested_spans(call, waiter)) account_spans(call, waiter);
  // After its I/O, an asynchronous call only waits for its program to collect the result, which is
  // not time on storage.
  const bool ends_with_io = waiter.kind == WaitKind::async && !waiter.spans.empty();
  if (waiter.kind != WaitKind::idle) {
    call.row.latency.storage += (ends_with_io ? call.accounted_until : context_.now) - from;
  }
  if (waiter.ready != kNone) add_waiting_phase(call, {.end = waiter.ready, .layer = waiter.layer});
  const bool over = waiter.ready != kNone || (woken_by_io(waiter.kind) && !waiter.spans.empty());
  add_waiting_phase(call, {.end = context_.now, .layer = over ? Layer::wake : waiter.layer});
  if (context_.writes_waits && (waiter.kind != WaitKind::async || !waiter.spans.empty())) {
    write_waits(call, waiter);
  }
}

void Accountant::keep(IdsInUse& ids) const {
  delays_.visit([&](const CallDelays& delays) {
    delays.latest.keep(ids);
    delays.earlier.keep(ids);
  });
}

}  // namespace iopro::link
