#include "profiler-core/sources/bpf/convert/trigger.h"

#include <algorithm>
#include <cstring>

#include "profiler-core/sources/control/call_filter.h"

namespace iopro::bpf {

bool Trigger::passes_filter(const Call& call, const Thread& thread) const {
  const auto& types = options_.trigger_types;
  if (!types.empty() && !std::ranges::binary_search(types, call.type)) return false;
  const raw_thread facts = thread.facts.value_or(raw_thread{.uid = UINT32_MAX});
  const auto text = [](const auto& name) {
    return std::string_view(name, ::strnlen(name, sizeof name));
  };
  return caller_matches(options_.trigger_filter,
                        {facts.pid, call.tid, facts.uid, text(facts.comm), text(facts.program)});
}

void Trigger::check(const Call& call, std::int64_t result) {
  if (options_.trigger == 0 || call.storage_time < options_.trigger) return;
  Thread& thread = threads_.get(call.tid);
  if (threads_.is_recorder(thread) || !passes_filter(call, thread)) return;
  fired_ = true;

  const auto age = [&](Nanos time) { return static_cast<std::uint64_t>(log_.now() - time); };
  iopro_slow_call event{.call = {age(call.start), call.type, call.fd, call.async_id},
                        .storage_ticks = static_cast<std::uint64_t>(call.storage_time),
                        .tid = call.tid,
                        .result = static_cast<std::int32_t>(result),
                        .operation = {.offset = IOPRO_NO_OFFSET, .size = IOPRO_NO_SIZE}};
  // A ring may have dropped the call's start, so its thread and its file are announced again.
  threads_.switch_to(thread);
  if (const auto& operation = call.operation) {
    event.op = operation->is_operation() ? operation->arg : unsigned{IOPRO_OP_FAULT};
    event.operation = {objects_.subject(operation->subject), operation->offset, operation->size};
  }
  if (const auto& wait = call.longest_wait) {
    event.wait = wait->arg;
    event.wait_start_age = age(wait->start);
    event.wait_end_age = age(call.longest_wait_end);
  }
  log_.put(IOPRO_EV_SLOW_CALL, 0, event);
}

}  // namespace iopro::bpf
