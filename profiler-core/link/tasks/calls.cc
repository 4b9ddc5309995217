#include "profiler-core/link/tasks/calls.h"

#include "profiler-core/link/tasks/call_names.h"

namespace iopro::link {

void Calls::read_header(const iopro_log_header& header) {
  std::ranges::copy(header.audit_arch, architectures_.begin());
}

Calls::Type Calls::add_type(std::uint32_t number) {
  if (number >= types_.size()) types_.resize(number + 1);
  const std::string name = call_name(number, architectures_);
  return types_[number] = {context_.catalog.texts.intern(name), traits_of(name)};
}

Calls::Type Calls::type_of(std::uint32_t number) {
  number &= 0xffff;
  const bool known = number < types_.size() && types_[number].name != TextId::none;
  return known ? types_[number] : add_type(number);
}

CallRef Calls::begin(const CallEvent& event, Nanos start, ActorId actor) {
  CallRef call = pool_.make();
  Call& row = call->row;
  row.id = next(last_id_);
  row.start = call->accounted_until = start;
  const Type type = type_of(event.type);
  row.type = type.name;
  call->traits = type.traits;
  row.actor = actor;
  row.fd = std::max(event.fd, -1);
  call->frames = 1;
  if (event.async != AsyncKey::none) {
    row.asynchronous = true;
    // If the key is in use, the end of its last call was lost.
    if (const CallRef lost = std::exchange(asynchronous_.find_or_add(event.async), call))
      abandon(*lost);
  }
  return call;
}

WaiterRef Calls::wait_for_own_io(const LiveCall& call, WaitKind kind) {
  WaiterRef waiter = wait_queues_.make_waiter(kind, Layer::syscall);
  waiter->in_call = true;
  waiter->victim = call.row.actor;
  waiter->channel = WaitChannel::call(call.row.id);
  wait_queues_.add(*waiter);
  return waiter;
}

void Calls::note_sync(LiveCall& call) {
  if (std::exchange(call.syncs, true) || !context_.writes_waits) return;
  call.submitted = wait_for_own_io(call, WaitKind::submitted);
}

void Calls::begin_async_io(LiveCall& call) {
  if (call.row.asynchronous && !call.ended && !call.async_io && context_.tracks_latency) {
    call.async_io = wait_for_own_io(call, WaitKind::async);
  }
}

void Calls::account_async_io(LiveCall& call) {
  wait_queues_.remove(*call.async_io);
  accountant_.waited(call, *call.async_io);
  call.async_io = {};
}

void Calls::account_each_call(Thread& thread, Nanos until) {
  const bool on_storage = thread.frames.back().on_storage;
  for (const CallRef& call : thread.calls)
    accountant_.ran(*call, thread.layer(), until, on_storage);
}

void Calls::account_wait(Thread& thread, const Waiter& waiter, Nanos end) {
  for (const CallRef& call : thread.calls) {
    if (end != kNone) {
      accountant_.waited(*call, waiter);
    } else {
      context_.sink.wait({call->row.id, waiter.start, kNone, waiter.kind, {}, waiter.commit});
    }
  }
}

LiveCall* Calls::find(AsyncKey key) {
  const CallRef& call = asynchronous_.find(key);
  return call ? &*call : nullptr;
}

bool Calls::is_worker(ActorId id) const {
  const Actor& actor = context_.catalog.actors[id];
  return actor.kernel || context_.catalog.texts[actor.comm].starts_with("iou-wrk-");
}

// Before its first issue, the call may also have been linked behind a timeout. That is the likelier
// reason if the worker was idle for longer than it takes to start or wake one.
void Calls::note_first_issue(LiveCall& call, Nanos busy_until) {
  constexpr Nanos kSlowestWorkerStart = 100'000'000;
  if (!context_.tracks_latency || !is_worker(call.row.actor)) return;
  const Nanos idle_since = std::max(busy_until, call.row.start);
  const bool linked = context_.now - idle_since > kSlowestWorkerStart;
  accountant_.waited_for_worker(call, linked ? idle_since : context_.now);
}

CallRef Calls::resume(AsyncKey key, ActorId by) {
  CallRef call = asynchronous_.find(key);
  if (!call) return {};
  if (const WaiterRef& idle = call->async_io; idle && idle->spans.empty() && is_worker(by)) {
    idle->layer = Layer::wake;
    const Nanos time = context_.now - idle->start;
    if (time >= kShortestDelay) idle->blame.add({.reason = DelayReason::worker}, time);
  }
  end_async_io(*call);
  ++call->frames;
  return call;
}

void Calls::suspend(LiveCall& call) {
  if (--call.frames > 0) return;
  if (call.ended || !call.row.asynchronous) {
    write_row(call);
    return;
  }
  begin_async_io(call);
}

void Calls::change_names(const LiveCall& call) {
  const Call& row = call.row;
  if (call.name_change == NameChange::link) return renames_.linked(row.target, row.other_path);
  if (call.name_change == NameChange::unlink) return renames_.unlinked(row.target);
  if (call.name_change == NameChange::exchange)
    return renames_.exchanged(row.target, {row.other_file, row.other_path});
  renames_.renamed(row.target, row.other_path);
}

void Calls::end(LiveCall& call, std::int64_t result, Nanos end) {
  end_async_io(call);
  accountant_.ran(call, Layer::syscall, end, false);
  Call& row = call.row;
  row.end = end;
  row.result = result;
  call.ended = true;
  if (result > 0 && call.traits.transfers) {
    row.bytes_read = call.reads ? result : 0;
    row.bytes_written = call.writes ? result : 0;
  }
  if (result == 0 && call.name_change != NameChange::none) change_names(call);
  if (call.frames == 0) write_row(call);
}

void Calls::end_async(AsyncKey key, std::int64_t result) {
  const CallRef call = asynchronous_.take(key);
  if (!call) {
    ++context_.counters.events_without_start;
  } else {
    end(*call, result, context_.now);
  }
}

void Calls::abandon(LiveCall& call) {
  end_async_io(call);
  call.ended = true;
  if (call.frames == 0) write_row(call);
}

void Calls::write_row(LiveCall& call) {
  if (call.submitted) {
    wait_queues_.remove(*call.submitted);
    accountant_.write_submitted_waits(call);
  }
  if (call.row.end == kNone) {
    call.row.latency = {};
    ++context_.counters.unfinished_calls;
  } else {
    accountant_.write_delays(call);
  }
  context_.sink.call(call.row);
}

void Calls::clear() {
  std::vector<CallRef> unfinished;
  asynchronous_.visit([&](const CallRef& call) { unfinished.push_back(call); });
  asynchronous_.clear();
  std::ranges::sort(unfinished, {}, [](const CallRef& call) { return call->row.id; });
  for (const CallRef& call : unfinished) abandon(*call);
}

void Calls::keep(IdsInUse& ids) const {
  for (const Type& type : types_) ids.keep(type.name);
  pool_.visit([&](const LiveCall& call) { ids.keep(call.row); });
}

}  // namespace iopro::link
