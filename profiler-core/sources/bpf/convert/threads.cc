#include "profiler-core/sources/bpf/convert/threads.h"

#include <algorithm>

namespace iopro::bpf {
namespace {

iopro_layer layer_of(iopro_wait wait) {
  switch (wait) {
    case IOPRO_WAIT_INODE_LOCK:
      return IOPRO_LAYER_VFS;
    case IOPRO_WAIT_FOLIO_LOCK:
    case IOPRO_WAIT_FOLIO_WRITEBACK:
    case IOPRO_WAIT_BUFFER:
    case IOPRO_WAIT_THROTTLE:
    case IOPRO_WAIT_FLUSHER:
      return IOPRO_LAYER_CACHE;
    case IOPRO_WAIT_COMMIT:
    case IOPRO_WAIT_TRANSACTION:
    case IOPRO_WAIT_JOURNAL_SPACE:
    case IOPRO_WAIT_LOG_FORCE:
      return IOPRO_LAYER_JOURNAL;
    default:
      return IOPRO_LAYER_BLOCK;
  }
}

bool is_storage(const Frame& frame) {
  if (frame.kind == FrameKind::call || frame.kind == FrameKind::zeroing) return false;
  return !frame.is_operation() || IOPRO_OP_IS_STORAGE(frame.arg, frame.subject.inode != 0);
}

}  // namespace

Thread* Threads::look_up(std::uint32_t tid) {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? nullptr : last_found_ = &found->second;
}

Thread& Threads::add(std::uint32_t tid) { return threads_[tid] = {.tid = tid}; }

void Threads::describe(const raw_thread& record) {
  if (Thread* old = find(record.head.tid);
      old && old->facts && old->facts->start_ns != record.start_ns) {
    forget(*old);
  }
  Thread& thread = get(record.head.tid);
  thread.facts = record;
  thread.announced = 0;
}

void Threads::gone(std::uint32_t tid, std::uint64_t start_ns) {
  Thread* thread = find(tid);
  if (thread != nullptr && (!thread->facts || thread->facts->start_ns == start_ns)) forget(*thread);
}

void Threads::forget(Thread& thread) {
  const std::uint32_t tid = thread.tid;
  end_call(thread, std::nullopt);
  if (thread.in_log) log_.thread_gone(tid);
  last_found_ = nullptr;
  threads_.erase(tid);
}

void Threads::announce(Thread& thread) {
  if (std::exchange(thread.announced, log_.epoch()) == log_.epoch() || !thread.facts) return;
  const raw_thread& facts = *thread.facts;
  objects_.announce_cgroup(facts.cgroup);
  const iopro_subject root = objects_.subject({facts.root_mount, facts.root_name, 0});
  iopro_thread event{thread.tid, facts.pid, facts.parent_pid, facts.namespace_pid,    facts.uid,
                     root.mount, root.name, facts.cgroup,     facts.process_start_ns, {}};
  const unsigned flags = facts.head.arg | (is_recorder(thread) ? IOPRO_THREAD_RECORDER : 0);
  // A program's main thread may do no I/O, and so never be announced.
  if (thread.tid != facts.pid) {
    std::ranges::copy(facts.program, event.comm);
    log_.put(IOPRO_EV_THREAD, flags | IOPRO_THREAD_PROGRAM, event);
  }
  std::ranges::copy(facts.comm, event.comm);
  log_.put(IOPRO_EV_THREAD, flags, event);
}

void Threads::switch_to(Thread& thread) {
  announce(thread);
  thread.in_log = true;
  log_.switch_to(thread.tid, thread.depth);
}

void Threads::act(Thread& thread) {
  switch_to(thread);
  if (!thread.call || std::exchange(thread.call->written, true) ||
      !options_.logs(IOPRO_LAYER_SYSCALL)) {
    return;
  }
  Call& call = *thread.call;
  if (call.async_id != 0) {
    log_.put(IOPRO_EV_WORK, IOPRO_WORK_CALL, iopro_range{call.async_id});
  } else {
    if (call.key != 0) call.async_id = log_.new_io_id();
    const auto age = static_cast<std::uint64_t>(log_.now() - call.start);
    log_.put(IOPRO_EV_CALL, 0, iopro_call{age, call.type, call.fd, call.async_id});
  }
  thread.frames.front().logged = 1;
  ++thread.depth;
}

void Threads::begin_call(Thread& thread, const Call& call, std::uint32_t place) {
  thread.call = call;
  push(thread, {.kind = FrameKind::call, .asynchronous = call.key != 0, .place = place});
}

Frame& Threads::push(Thread& thread, Frame frame) {
  frame.start = log_.now();
  frame.on_storage = is_storage(frame) || (thread.top() != nullptr && thread.top()->on_storage);
  return thread.frames.emplace_back(frame);
}

void Threads::begin_work(Thread& thread, iopro_layer layer, iopro_work work, std::uint32_t place,
                         const iopro_range& range) {
  push(thread, {.kind = FrameKind::work,
                .arg = static_cast<std::uint8_t>(work),
                .place = place,
                .object = range.object,
                .offset = range.offset});
  open(thread, layer, IOPRO_EV_WORK, work, range);
}

void Threads::begin_wait(Thread& thread, iopro_wait wait, std::uint32_t place,
                         const iopro_range& range) {
  push(thread, {.kind = FrameKind::wait, .arg = static_cast<std::uint8_t>(wait), .place = place});
  open(thread, layer_of(wait), IOPRO_EV_WAIT, wait, range);
}

void Threads::time_frame(Thread& thread, const Frame& frame) {
  Call& call = *thread.call;
  const Nanos duration = log_.now() - frame.start;
  if (frame.on_storage && !thread.top()->on_storage) call.storage_time += duration;
  const bool has_file = frame.is_operation() || frame.kind == FrameKind::fault;
  if (has_file && thread.frames.size() == 1 && frame.subject.name != 0 &&
      (!call.operation || call.operation->is(FrameKind::step, IOPRO_OP_LOOKUP))) {
    call.operation = frame;
  }
  if (frame.kind == FrameKind::wait &&
      (!call.longest_wait || duration > call.longest_wait_end - call.longest_wait->start)) {
    call.longest_wait = frame;
    call.longest_wait_end = log_.now();
  }
}

void Threads::pop(Thread& thread, std::int64_t result) {
  const Frame frame = thread.frames.back();
  if (frame.logged > 0) {
    switch_to(thread);
    if (frame.reads_cache) {
      log_.put(IOPRO_EV_LEAVE_READ, frame.logged, iopro_result{static_cast<std::int32_t>(result)});
    } else {
      log_.put(IOPRO_EV_LEAVE, frame.logged);
    }
    thread.depth -= frame.logged;
  }
  thread.frames.pop_back();
  if (frame.kind == FrameKind::call) thread.call.reset();
  if (thread.call && options_.trigger > 0) time_frame(thread, frame);
}

void Threads::end_call(Thread& thread, std::optional<std::int64_t> result) {
  while (thread.frames.size() > (thread.call && result ? 1 : 0)) pop(thread);
  if (!thread.call) return;
  if (thread.frames.front().logged > 0) {
    switch_to(thread);
    log_.put(IOPRO_EV_RETURN, 0, iopro_result{static_cast<std::int32_t>(result.value_or(0))});
  }
  thread.frames.clear();
  thread.call.reset();
  thread.depth = 0;
}

void Threads::forget_frames(bool keeps_owners,
                            absl::FunctionRef<void(Thread&, const Frame&)> cut_off) {
  for (auto& [tid, thread] : threads_) {
    Thread old = std::exchange(thread, {.tid = tid, .facts = thread.facts});
    if (!keeps_owners) continue;
    thread.parts = std::move(old.parts);
    for (const Frame& frame : old.frames) cut_off(thread, frame);
  }
}

}  // namespace iopro::bpf
