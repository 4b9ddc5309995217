#include "profiler-core/link/latency/accountant.h"

#include <cmath>
#include <ranges>

namespace iopro::link {
namespace {

// The stages that are under way in one layer.
struct Level {
  int count = 0;
  int flushes = 0;
  double others = 0;
  const Stage* longest = nullptr;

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

void Accountant::add(LiveCall& call, Phase phase) {
  const Nanos duration = phase.end - call.accounted;
  if (duration <= 0) return;
  Latency& latency = call.row.latency;
  latency.layers[raw(phase.layer)] += duration;
  if (phase.flush) latency.flush += duration;
  latency.others += phase.others;
  if ((context_.wants & kWantPhases) != 0) {
    phase.call = call.row.id;
    phase.start = call.accounted;
    phase.waiting = true;
    context_.sink.phase(phase);
  }
  call.accounted = phase.end;
}

// Each moment goes to the deepest layer that is at work.
void Accountant::sweep(LiveCall& call, const Waiter& waiter) {
  edges_.clear();
  // Stages nest and requests follow each other, so these come nearly in order.
  for (auto stage = waiter.stages.begin(); stage != waiter.stages.end();) {
    const auto first = stage;
    for (; stage != waiter.stages.end() && stage->request == first->request; ++stage) {
      if (stage->start < stage->end) edges_.emplace_back(stage->start, &*stage, 1);
    }
    for (const Stage& inner : std::views::reverse(std::span(first, stage))) {
      if (inner.start < inner.end) edges_.emplace_back(inner.end, &inner, -1);
    }
  }
  const auto earlier = [](const Edge& a, const Edge& b) {
    return a.time != b.time ? a.time < b.time : a.stage < b.stage;
  };
  if (!std::ranges::is_sorted(edges_, earlier)) std::ranges::sort(edges_, earlier);
  std::array<Level, 3> levels{};
  for (const Edge& edge : edges_) {
    if (edge.time > call.accounted) {
      Phase phase{.end = edge.time, .layer = waiter.layer};
      const auto deepest = std::find_if(levels.rbegin(), levels.rend(),
                                        [](const Level& level) { return level.count > 0; });
      if (deepest != levels.rend()) {
        phase.layer = deepest->longest->layer;
        phase.flush = deepest->flushes > 0;
        phase.others = deepest->others_time(edge.time - call.accounted);
        phase.request = deepest->longest->request;
      }
      add(call, phase);
    }
    const Stage& stage = *edge.stage;
    Level& level = levels[raw(stage.layer) - raw(Layer::block)];
    // A bio's own stage stands in only while none of its requests does.
    const bool better = level.count == 0 || level.longest->request == RequestId::none ||
                        (stage.request != RequestId::none && stage.end > level.longest->end);
    if (edge.change > 0 && better) level.longest = &stage;
    level.count += edge.change;
    level.flushes += stage.flush ? edge.change : 0;
    level.others += static_cast<double>(stage.others) * edge.change;
  }
}

void Accountant::write_waits(LiveCall& call, const Waiter& waiter) {
  Wait row{call.row.id, std::max(waiter.start, call.row.start), kNone, waiter.kind};
  row.commit = waiter.commit;
  // Stages come in the order in which their requests ended, a request's block stage first.
  for (const Stage& stage : waiter.stages) {
    if (stage.layer != Layer::block || stage.request == RequestId::none) continue;
    if (row.request != RequestId::none) {
      context_.sink.wait(row);
      row.start = row.end;
    }
    row.end = std::max(stage.end, row.start);
    row.request = stage.request;
    if (call.submitted) call.awaited.push_back(stage.request);
    row.commit = stage.commit != CommitId::none ? stage.commit : waiter.commit;
  }
  row.end = context_.now;
  context_.sink.wait(row);
}

void Accountant::write_unwaited(LiveCall& call) {
  std::ranges::sort(call.awaited);
  for (const Stage& stage : call.submitted->stages) {
    if (stage.layer != Layer::block || stage.request == RequestId::none ||
        std::ranges::binary_search(call.awaited, stage.request)) {
      continue;
    }
    const Nanos time = call.row.end == kNone ? stage.end : std::min(stage.end, call.row.end);
    context_.sink.wait({call.row.id, time, time, WaitKind::submitted, stage.request, stage.commit});
  }
}

void Accountant::waited_once(LiveCall& call, const Wait& wait, Layer layer) {
  ran(call, Layer::syscall, wait.start, false);
  add(call, {.end = wait.end, .layer = layer});
  context_.sink.wait(wait);
}

void Accountant::waited(LiveCall& call, const Waiter& waiter) {
  if (call.ended) return;
  const Nanos from = call.accounted;
  sweep(call, waiter);
  // After its I/O, an asynchronous call only waits for its program to come back for it.
  const bool ends_with_io = waiter.kind == WaitKind::async && !waiter.stages.empty();
  if (waiter.kind != WaitKind::idle) {
    call.row.latency.storage += (ends_with_io ? call.accounted : context_.now) - from;
  }
  if (waiter.ready != kNone) add(call, {.end = waiter.ready, .layer = waiter.layer});
  const bool over = waiter.ready != kNone || (woken_by_io(waiter.kind) && !waiter.stages.empty());
  add(call, {.end = context_.now, .layer = over ? Layer::wake : waiter.layer});
  if (waiter.kind != WaitKind::async || !waiter.stages.empty()) write_waits(call, waiter);
}

}  // namespace iopro::link
