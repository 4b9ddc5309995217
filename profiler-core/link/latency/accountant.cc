#include "profiler-core/link/latency/accountant.h"

#include <cmath>
#include <ranges>

namespace iopro::link {
namespace {

// The spans that are under way in one layer.
struct LayerLoad {
  int count = 0;
  int flushes = 0;
  double others = 0;
  const IoSpan* longest = nullptr;

  Nanos others_time(Nanos duration) const {
    if (others <= 0) return 0;
    const double part = std::min(others / count, 1.0);
    return std::min<Nanos>(duration, std::llrint(part * static_cast<double>(duration)));
  }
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

}  // namespace

void Accountant::add_waiting_phase(TimedCall& call, Phase phase) {
  const Nanos duration = phase.end - call.accounted_until;
  if (duration <= 0) return;
  Latency& latency = call.row.latency;
  latency.layers[raw(phase.layer)] += duration;
  if (phase.flush) latency.flush += duration;
  latency.others += phase.others;
  if ((context_.wants & kWantPhases) != 0) {
    phase.call = call.row.id;
    phase.start = call.accounted_until;
    phase.waiting = true;
    context_.sink.phase(phase);
  }
  call.accounted_until = phase.end;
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
        phase.others = deepest->others_time(edge.time - call.accounted_until);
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
    load.others += static_cast<double>(span.others) * edge.change;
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

void Accountant::waited(TimedCall& call, const Waiter& waiter) {
  if (call.ended) return;
  const Nanos from = call.accounted_until;
  account_spans(call, waiter);
  // After its I/O, an asynchronous call only waits for its program to collect the result, which is
  // not time on storage.
  const bool ends_with_io = waiter.kind == WaitKind::async && !waiter.spans.empty();
  if (waiter.kind != WaitKind::idle) {
    call.row.latency.storage += (ends_with_io ? call.accounted_until : context_.now) - from;
  }
  if (waiter.ready != kNone) add_waiting_phase(call, {.end = waiter.ready, .layer = waiter.layer});
  const bool over = waiter.ready != kNone || (woken_by_io(waiter.kind) && !waiter.spans.empty());
  add_waiting_phase(call, {.end = context_.now, .layer = over ? Layer::wake : waiter.layer});
  if (waiter.kind != WaitKind::async || !waiter.spans.empty()) write_waits(call, waiter);
}

}  // namespace iopro::link
