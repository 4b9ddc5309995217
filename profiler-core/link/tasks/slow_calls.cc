#include "profiler-core/link/tasks/slow_calls.h"

namespace iopro::link {

void SlowCalls::fired(const Event& event) {
  const auto slow = event.as<iopro_slow_call>();
  const bool is_repeat = event.arg != 0;
  const Thread* thread = threads_.find(Tid{slow.tid});
  if (thread == nullptr || (std::exchange(awaits_repeat_, !is_repeat) && is_repeat)) return;
  if (LiveCall* call = is_repeat ? nullptr : find_live(*thread, AsyncKey{slow.call.async_id})) {
    call->row.fired_trigger = true;
  } else {
    restate(*thread, slow);
  }
}

LiveCall* SlowCalls::find_live(const Thread& thread, AsyncKey async) {
  if (async != AsyncKey::none) return calls_.find(async);
  if (thread.calls.empty() || thread.calls.front()->row.asynchronous) return nullptr;
  return &*thread.calls.front();
}

// The kernel announces the name again for this event, but the mount may have been overwritten.
Target SlowCalls::target_of(const Thread& thread, FileKey file) {
  const Target target = files_.target(file, thread.root);
  if (target.path != PathId::none || file.mount == MountKey::none) return target;
  file.mount = MountKey::none;
  return files_.target(file, thread.root);
}

void SlowCalls::restate(const Thread& thread, const iopro_slow_call& slow) {
  const Nanos start = context_.time_ago(slow.call.age, 0);
  const Nanos end = context_.time_ago(slow.end_age, start);
  const CallRef call =
      calls_.begin({.type = slow.call.type, .fd = slow.call.fd}, start, thread.actor);
  Call& row = call->row;
  row.asynchronous = slow.call.async_id != 0;
  row.fired_trigger = row.restated = true;
  row.target = target_of(thread, file_key(slow.operation.subject));
  row.offset = or_none(slow.operation.offset);
  row.size = or_none(slow.operation.size);
  row.latency.storage =
      context_.now - context_.time_ago(slow.storage_ticks, context_.now - (end - start));
  call->reads = row.target.file != FileId::none && slow.op == IOPRO_OP_READ;
  call->writes = row.target.file != FileId::none && slow.op == IOPRO_OP_WRITE;

  const Wait wait{row.id, context_.time_ago(slow.wait_start_age, start),
                  std::min(context_.time_ago(slow.wait_end_age, start), end),
                  slow.wait == IOPRO_SLOW_WAIT_DIRECT ? WaitKind::direct : wait_kind(slow.wait)};
  // A wait with no layer of its own is for I/O, which is in the block layer or below.
  if (wait.start < wait.end)
    accountant_.waited_without_io(*call, wait, layer_of_wait(wait.kind, Layer::block));
  calls_.end(*call, slow.result, end);
  calls_.suspend(*call);
}

}  // namespace iopro::link
