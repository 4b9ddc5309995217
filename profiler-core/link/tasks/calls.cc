#include "profiler-core/link/tasks/calls.h"

#include "profiler-core/link/tasks/call_names.h"

namespace iopro::link {

void Calls::learn(const iopro_log_header& header) {
  std::ranges::copy(header.audit_arch, architectures_.begin());
}

Calls::Type Calls::type_of(std::uint32_t number) {
  number &= 0xffff;
  if (number >= types_.size()) types_.resize(number + 1);
  Type& type = types_[number];
  if (type.name == TextId::none) {
    const std::string name = call_name(number, architectures_);
    type = {context_.catalog.texts.intern(name), traits_of(name)};
  }
  return type;
}

CallRef Calls::begin(const iopro_call& facts, Nanos start, ActorId actor) {
  CallRef call = pool_.make();
  Call& row = call->row;
  row.id = next(last_id_);
  row.start = call->accounted = start;
  const Type type = type_of(facts.type);
  row.type = type.name;
  call->traits = type.traits;
  row.actor = actor;
  row.fd = std::max(facts.fd, -1);
  call->process = context_.catalog.actors[actor].process;
  call->frames = 1;
  if (facts.async_id != 0) {
    row.asynchronous = true;
    if (const CallRef lost = std::exchange(asynchronous_[facts.async_id], call)) abandon(*lost);
  }
  return call;
}

void Calls::watch(LiveCall& call, WaiterRef& waiter, WaitKind kind) {
  waiter = waiters_.make();
  waiter->kind = kind;
  waiter->start = context_.now;
  waiter->layer = Layer::syscall;
  waiter->process = call.process;
  waiter->topic = {Topic::call, raw(call.row.id)};
  waiters_.enlist(*waiter);
}

void Calls::note_sync(LiveCall& call) {
  if (!std::exchange(call.syncs, true)) watch(call, call.submitted, WaitKind::submitted);
}

void Calls::launch(LiveCall& call) {
  if (call.row.asynchronous && !call.ended && !call.in_flight) {
    watch(call, call.in_flight, WaitKind::async);
  }
}

void Calls::land(LiveCall& call) {
  if (!call.in_flight) return;
  waiters_.withdraw(*call.in_flight);
  accountant_.waited(call, *call.in_flight);
  call.in_flight = {};
}

LiveCall* Calls::find(Key async_id) {
  const auto found = asynchronous_.find(async_id);
  return found == asynchronous_.end() ? nullptr : &*found->second;
}

CallRef Calls::resume(Key async_id) {
  const auto found = asynchronous_.find(async_id);
  if (found == asynchronous_.end()) return {};
  land(*found->second);
  ++found->second->frames;
  return found->second;
}

void Calls::suspend(LiveCall& call) {
  if (--call.frames > 0) return;
  if (call.ended || !call.row.asynchronous) {
    write(call);
    return;
  }
  launch(call);
}

void Calls::change_names(const LiveCall& call) {
  const Call& row = call.row;
  if (call.naming == Naming::link) return renames_.linked(row.target, row.other_path);
  if (call.naming == Naming::unlink) return renames_.unlinked(row.target);
  if (call.naming == Naming::exchange)
    return renames_.exchanged(row.target, {row.other_file, row.other_path});
  renames_.renamed(row.target, row.other_path);
}

void Calls::end(LiveCall& call, std::int64_t result, Nanos end) {
  land(call);
  accountant_.ran(call, Layer::syscall, end, false);
  Call& row = call.row;
  row.end = end;
  row.result = result;
  call.ended = true;
  if (result > 0 && call.traits.transfers) {
    row.bytes_read = call.reads ? result : 0;
    row.bytes_written = call.writes ? result : 0;
  }
  if (result == 0 && call.naming != Naming::none) change_names(call);
  if (call.frames == 0) write(call);
}

void Calls::end_async(const iopro_async_end& facts) {
  const auto call = asynchronous_.extract(facts.async_id);
  if (call.empty()) {
    ++context_.counters.events_without_start;
  } else {
    end(*call.mapped(), facts.result, context_.now);
  }
}

void Calls::abandon(LiveCall& call) {
  land(call);
  call.ended = true;
  if (call.frames == 0) write(call);
}

void Calls::write(LiveCall& call) {
  if (call.submitted) {
    waiters_.withdraw(*call.submitted);
    accountant_.write_unwaited(call);
  }
  if (call.row.end == kNone) {
    call.row.latency = {};
    ++context_.counters.unfinished_calls;
  }
  context_.sink.call(call.row);
}

void Calls::clear() {
  std::vector<CallRef> unfinished;
  for (const auto& [key, call] : asynchronous_) unfinished.push_back(call);
  asynchronous_.clear();
  std::ranges::sort(unfinished, {}, [](const CallRef& call) { return call->row.id; });
  for (const CallRef& call : unfinished) abandon(*call);
}

}  // namespace iopro::link
