#include "profiler-core/link/tasks/slow_calls.h"

namespace iopro::link {

void SlowCalls::fired(const Event& event) {
  const auto facts = event.as<iopro_slow_call>();
  const bool is_repeat = event.arg != 0;
  const Thread* thread = threads_.find(facts.tid);
  if (thread == nullptr || (std::exchange(awaits_repeat_, !is_repeat) && is_repeat)) return;
  if (LiveCall* call = is_repeat ? nullptr : find_live(*thread, facts)) {
    call->row.fired_trigger = true;
  } else {
    restate(*thread, facts);
  }
}

LiveCall* SlowCalls::find_live(const Thread& thread, const iopro_slow_call& facts) {
  if (facts.call.async_id != 0) return calls_.find(facts.call.async_id);
  if (thread.calls.empty() || thread.calls.front()->row.asynchronous) return nullptr;
  return &*thread.calls.front();
}

// The name is announced again for the purpose, but its mount may not have been.
Target SlowCalls::target_of(const Thread& thread, iopro_subject subject) {
  const Target target = files_.target(subject, thread.root);
  if (target.path != PathId::none || subject.mount == 0) return target;
  subject.mount = 0;
  return files_.target(subject, thread.root);
}

void SlowCalls::restate(const Thread& thread, const iopro_slow_call& facts) {
  const Nanos start = context_.time_ago(facts.call.age, 0);
  const Nanos end = context_.time_ago(facts.end_age, start);
  const CallRef call = calls_.begin({0, facts.call.type, facts.call.fd, 0}, start, thread.actor);
  Call& row = call->row;
  row.asynchronous = facts.call.async_id != 0;
  row.fired_trigger = row.restated = true;
  row.target = target_of(thread, facts.operation.subject);
  row.offset = or_none(facts.operation.offset);
  row.size = or_none(facts.operation.size);
  row.latency.storage =
      context_.now - context_.time_ago(facts.storage_ticks, context_.now - (end - start));
  call->reads = row.target.file != FileId::none && facts.op == IOPRO_OP_READ;
  call->writes = row.target.file != FileId::none && facts.op == IOPRO_OP_WRITE;

  const Wait wait{row.id, context_.time_ago(facts.wait_start_age, start),
                  std::min(context_.time_ago(facts.wait_end_age, start), end),
                  facts.wait == IOPRO_SLOW_WAIT_DIRECT ? WaitKind::direct : wait_kind(facts.wait)};
  // A wait with no layer of its own is for I/O, which is in the block layer or below.
  if (wait.start < wait.end)
    accountant_.waited_once(*call, wait, layer_of_wait(wait.kind, Layer::block));
  calls_.end(*call, facts.result, end);
  calls_.suspend(*call);
}

}  // namespace iopro::link
