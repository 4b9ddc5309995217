#include "profiler-core/sources/bpf/convert/calls.h"

namespace iopro::bpf {
namespace {

// In a fault's result: the page is mapped.
constexpr std::int64_t kFaultNoPage = 0x100;

bool is_sync(unsigned op) { return op == IOPRO_OP_FSYNC || op == IOPRO_OP_FDATASYNC; }

bool creates(unsigned op) {
  return op == IOPRO_OP_CREATE || op == IOPRO_OP_MKDIR || op == IOPRO_OP_SYMLINK;
}

// What the file system does for a VFS operation, if the log has a name for that.
std::optional<unsigned> fs_op_for(unsigned op, bool direct) {
  switch (op) {
    case IOPRO_OP_READ:
      return direct ? IOPRO_OP_DIRECT_READ : IOPRO_OP_READ;
    case IOPRO_OP_WRITE:
      return direct ? IOPRO_OP_DIRECT_WRITE : IOPRO_OP_WRITE;
    case IOPRO_OP_OPEN:
    case IOPRO_OP_CLOSE:
    case IOPRO_OP_SYNC:
    case IOPRO_OP_SYNC_RANGE:
    case IOPRO_OP_IOCTL:
      return std::nullopt;
    default:
      return op;
  }
}

}  // namespace

void Calls::enter(Thread& thread, const raw_operation& record) {
  switch (record.head.kind) {
    case RAW_CALL:
      begin_call(thread, record, record.frame);
      return;
    case RAW_PATH_WALK:
      if (path_calls_.contains(record.call) && begin_call(thread, record, 0)) {
        thread.call->walks_path = true;
      }
      return;
    case RAW_OPERATION:
      return enter_operation(thread, record);
    case RAW_STEP:
      return enter_step(thread, record);
    case RAW_SUBJECT:
      return name_subject(thread, record);
    case RAW_ASYNC:
      return enter_async(thread, record);
    case RAW_FAULT:
      return enter_fault(thread, record);
    case RAW_CACHE_WRITE:
    case RAW_CACHE_READ:
      return enter_cache(thread, record);
    default:
      return enter_fs_operation(thread, record);
  }
}

// ---- Calls ----

bool Calls::begin_call(Thread& thread, const raw_operation& record, std::uint32_t place) {
  // The thread is in another system call, so it has left the last one by a way that has no hook.
  if (thread.call && thread.call->walks_path && record.call < IOPRO_CALL_FAULT &&
      record.call != thread.call->type) {
    threads_.end_call(thread, std::nullopt);
  }
  if (!thread.frames.empty() || thread.is_kernel()) return false;
  const std::int32_t fd = (record.flags & RAW_HAS_FD) != 0 ? record.fd : IOPRO_NO_FD;
  threads_.begin_call(
      thread, {.type = record.call, .fd = fd, .tid = thread.tid, .start = log_.now()}, place);
  return true;
}

void Calls::end_call(Thread& thread, std::int64_t result) {
  while (thread.frames.size() > 1) threads_.pop(thread, result);
  if (thread.call->written) trigger_.check(*thread.call, result);
  threads_.end_call(thread, result);
}

void Calls::end_path_call(Thread& thread, std::int64_t result) {
  if (thread.call && thread.call->walks_path) end_call(thread, result);
}

void Calls::enter_async(Thread& thread, const raw_operation& record) {
  if (const auto served = loop_.work_for(thread, record.key, 0)) {
    threads_.begin_work(thread, IOPRO_LAYER_BLOCK, IOPRO_WORK_REQUEST, record.frame, *served);
    return;
  }
  if (!thread.frames.empty()) return;
  Call call{.type = record.call,
            .fd = record.fd,
            .tid = thread.tid,
            .start = log_.now(),
            .key = record.key,
            .io_end = trigger_.is_set() ? std::make_shared<Nanos>() : nullptr};
  const auto above =
      (record.flags & RAW_RESUMES) != 0 ? keys_by_kiocb_.find(record.key) : keys_by_kiocb_.end();
  const auto known = asynchronous_.find(above != keys_by_kiocb_.end() ? above->second : record.key);
  if (known != asynchronous_.end() && (record.flags & RAW_BEGINS) == 0) {
    known->second.worker = thread.tid;
    call = known->second;
    call.written = false;
  } else if ((record.flags & RAW_RESUMES) != 0) {
    // The linker charges work for a call that it does not know to nobody.
    threads_.begin_work(thread, IOPRO_LAYER_SYSCALL, IOPRO_WORK_CALL, record.frame, {});
    return;
  }
  threads_.begin_call(thread, call, record.frame);
  if ((record.flags & RAW_INSTANT) != 0) {
    threads_.act(thread);
    log_.put(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_FILE, objects_.subject(record.subject));
    suspend_async(thread);
  } else if (record.subject.inode != 0) {
    push(thread, FrameKind::step, record.head.arg, record);
    open_operation(thread, record);
  }
}

void Calls::expect_direct_work(Thread& thread, const raw_bio& bio) {
  if (op_of(bio.opf) == kRead) return;
  keys_by_kiocb_.erase(bio.owner);
  if (!thread.call || thread.call->async_id == 0 || thread.call->key == 0) return;
  asynchronous_[thread.call->key] = *thread.call;
  if (bio.owner != thread.call->key) keys_by_kiocb_[bio.owner] = thread.call->key;
}

void Calls::suspend_async(Thread& thread) {
  const Call& call = *thread.call;
  if (call.async_id != 0 && call.key != 0) asynchronous_[call.key] = call;
  threads_.pop(thread);
}

void Calls::end_async(const raw_range& record) {
  std::optional<Call> call;
  if (auto known = asynchronous_.extract(record.object)) call = known.mapped();
  // It may end while a thread is still at work on it.
  for (const std::uint32_t tid : {record.head.tid, call ? call->tid : 0, call ? call->worker : 0}) {
    Thread* thread = threads_.find(tid);
    if (thread == nullptr || !thread->call || thread->call->key != record.object) continue;
    if (thread->call->async_id != 0) call = thread->call;
    thread->call->key = 0;
  }
  if (!call || record.head.arg != 0) return;
  const auto result = static_cast<std::int32_t>(record.offset);
  // A ring may complete an operation only when its program asks, long after its I/O has ended.
  const bool did_io = call->io_end && *call->io_end != 0;
  const Nanos end = did_io ? std::max(*call->io_end, call->longest_wait_end) : log_.now();
  call->storage_time = end - call->start;
  trigger_.check(*call, result);
  log_.put(IOPRO_EV_ASYNC_END, 0, iopro_async_end{call->async_id, result});
}

// ---- Operations ----

Frame& Calls::push(Thread& thread, FrameKind kind, unsigned arg, const raw_operation& record) {
  return threads_.push(thread, {.kind = kind,
                                .arg = static_cast<std::uint8_t>(arg),
                                .place = kind == FrameKind::step ? 0 : record.frame,
                                .subject = record.subject,
                                .offset = record.offset,
                                .size = record.size});
}

// Opens the top frame in the log. Only the VFS function is hooked, so the frames of the file system
// and of the page cache beneath it have the same times.
void Calls::open_operation(Thread& thread, const raw_operation& record) {
  Frame& frame = *thread.top();
  const iopro_enter event{objects_.subject(frame.subject), frame.offset, frame.size};
  const Inode* inode = objects_.find_inode(frame.subject.inode);
  const bool stacked = inode != nullptr && inode->file_system == FileSystem::stacked;
  frame.object = event.subject.inode;
  frame.direct = (record.flags & RAW_DIRECT) != 0 && !stacked;

  bool same = threads_.open(thread, IOPRO_LAYER_VFS, IOPRO_EV_VFS, frame.arg, event);
  if (!same && thread.call && thread.frames.size() == 2 && frame.arg != IOPRO_OP_LOOKUP) {
    threads_.act(thread);
    // What follows an open's step, such as a wait for a lease, is not time on storage.
    const bool lasts = (record.flags & RAW_INSTANT) == 0;
    log_.put(IOPRO_EV_SUBJECT, lasts ? IOPRO_SUBJECT_OPERATION : IOPRO_SUBJECT_FILE, event.subject);
  }
  const auto open_beneath = [&](iopro_layer layer, iopro_event_type type,
                                iopro_event_type same_type, unsigned arg) {
    const bool opened = same ? threads_.open(thread, layer, same_type, arg)
                             : threads_.open(thread, layer, type, arg, event);
    same |= opened;
    return opened;
  };
  const auto fs_op = fs_op_for(frame.arg, frame.direct);
  if (stacked || !fs_op) return;
  open_beneath(IOPRO_LAYER_FS, IOPRO_EV_FS, IOPRO_EV_FS_SAME, *fs_op);
  if (fs_op == IOPRO_OP_READ && (inode == nullptr || !inode->is_dax)) {
    frame.reads_cache =
        open_beneath(IOPRO_LAYER_CACHE, IOPRO_EV_CACHE, IOPRO_EV_CACHE_SAME, IOPRO_CACHE_READ);
  }
}

void Calls::enter_operation(Thread& thread, const raw_operation& record) {
  // An fsync is hooked at two levels, since some kernels inline the lower.
  if (const Frame* top = thread.top(); top != nullptr && top->is_operation() && is_sync(top->arg) &&
                                       is_sync(record.head.arg) &&
                                       top->subject.inode == record.subject.inode) {
    return;
  }
  const bool is_call = begin_call(thread, record, 0);
  push(thread, FrameKind::operation, record.head.arg, record).is_call = is_call;
  open_operation(thread, record);
}

void Calls::enter_step(Thread& thread, const raw_operation& record) {
  // The steps of an overlay's own work inside a step are left out.
  if (!thread.call || thread.frames.size() > 2) return;
  if (const Frame& top = *thread.top(); top.kind == FrameKind::step) {
    const bool leads_up = top.arg == IOPRO_OP_LOOKUP || top.arg == IOPRO_OP_CREATE;
    if (!leads_up) return;
    threads_.pop(thread);
  } else if (top.kind != FrameKind::call) {
    return;
  }
  push(thread, FrameKind::step, record.head.arg, record);
  open_operation(thread, record);
  // This names a call that fails, and is the file of the metadata that the lookup reads.
  if (record.head.arg == IOPRO_OP_LOOKUP && thread.call->walks_path && !thread.call->has_file) {
    log_.put(IOPRO_EV_SUBJECT, IOPRO_SUBJECT_FILE, objects_.subject(record.subject));
  } else if (record.head.arg != IOPRO_OP_LOOKUP) {
    thread.call->has_file = true;
  }
  if ((record.flags & RAW_INSTANT) != 0) threads_.pop(thread);
}

void Calls::name_subject(Thread& thread, const raw_operation& record) {
  Frame* step = thread.top();
  if (step == nullptr || step->kind != FrameKind::step) return;
  raw_subject subject = record.subject;
  if (record.head.arg == IOPRO_SUBJECT_CREATED) {
    if (step->subject.name != subject.name) return;
    if (step->arg == IOPRO_OP_LOOKUP) return threads_.pop(thread);
    if (!creates(step->arg) || subject.inode == 0) return;
    subject.mount = step->subject.mount;
    step->subject.inode = subject.inode;
  }
  const iopro_subject event = objects_.subject(subject);
  threads_.act(thread);
  log_.put(IOPRO_EV_SUBJECT, record.head.arg, event);
}

// A buffered write, or a kernel thread's buffered read.
void Calls::enter_cache(Thread& thread, const raw_operation& record) {
  const bool writes = record.head.kind == RAW_CACHE_WRITE;
  const unsigned op = writes ? IOPRO_OP_WRITE : IOPRO_OP_READ;
  raw_operation outer = record;
  outer.frame = 0;
  std::uint32_t place = writes ? record.frame : 0;

  if (const auto served = loop_.work_for(thread, record.key, record.offset)) {
    // The worker is done with its last request.
    threads_.end_call(thread, std::nullopt);
    threads_.begin_work(thread, IOPRO_LAYER_BLOCK, IOPRO_WORK_REQUEST, std::exchange(place, 0),
                        *served);
  } else if (!writes) {
    return;
  } else if (thread.is_kernel() && text_of(thread.facts->comm).starts_with("kworker")) {
    // A worker writes for someone else, who is not known.
    threads_.begin_work(thread, IOPRO_LAYER_CACHE, IOPRO_WORK_CALL, std::exchange(place, 0), {});
  }

  // Copies, overlays and loop devices come here past the VFS functions that are hooked.
  Frame* operation = thread.operation();
  if (operation == nullptr || operation->subject.inode != record.subject.inode ||
      operation->arg != op) {
    outer.frame = std::exchange(place, 0);
    push(thread, FrameKind::operation, op, outer);
    open_operation(thread, outer);
  } else if (operation->offset != record.offset && operation->done == 0) {
    threads_.act(thread);
    log_.put(IOPRO_EV_APPEND, 0, iopro_offset{record.offset});
    operation->offset = record.offset;
  }
  if (!writes) return;

  outer.frame = place;
  push(thread, FrameKind::cache_write, 0, outer);
  threads_.open(thread, IOPRO_LAYER_CACHE, IOPRO_EV_CACHE, IOPRO_CACHE_WRITE,
                iopro_enter{objects_.subject(record.subject), record.offset, record.size});
  cache_.begin_write(thread);
}

void Calls::enter_fs_operation(Thread& thread, const raw_operation& record) {
  const Inode* inode = objects_.find_inode(record.subject.inode);
  if (inode == nullptr) return;
  const bool fills = record.head.kind == RAW_CACHE_FILL;
  // A block device's cache is filled for a folder, or for a file system's own needs.
  if (const Frame* operation = thread.operation();
      fills && inode->file_system == FileSystem::raw_device && operation != nullptr &&
      operation->subject.inode != record.subject.inode) {
    return;
  }
  Frame& frame = push(thread, fills ? FrameKind::cache_fill : FrameKind::fs_operation,
                      record.head.arg, record);
  frame.object = inode->facts.id;
  iopro_enter event{.offset = record.offset, .size = record.size};
  if (frame.is(FrameKind::fs_operation, IOPRO_OP_EVICT)) {
    // Only a deleted file's eviction is work on the disk. Others just leave memory.
    if (record.size != 0) return;
    event.size = IOPRO_NO_SIZE;
  }
  event.subject.inode = objects_.inode_id(record.subject.inode);
  if (fills) {
    threads_.open(thread, IOPRO_LAYER_CACHE, IOPRO_EV_CACHE, IOPRO_CACHE_FILL, event);
  } else {
    threads_.open(thread, IOPRO_LAYER_FS, IOPRO_EV_FS, frame.arg, event);
  }
}

// ---- Faults ----

void Calls::enter_fault(Thread& thread, const raw_operation& record) {
  if (record.head.arg == RAW_FAULT_MAP_AROUND && (record.flags & RAW_RETRY) != 0) return;
  const bool is_call = begin_call(thread, record, 0);
  push(thread, FrameKind::fault, record.head.arg, record).is_call = is_call;
  if (record.head.arg == RAW_FAULT_MAKE_WRITABLE) return open_fault(thread, IOPRO_OP_MKWRITE);
  // A second try would count its page again. Whether mapping around finds it shows at the end.
  if (record.head.arg != RAW_FAULT_READ_IN || (record.flags & RAW_RETRY) != 0) return;
  open_fault(thread, IOPRO_OP_FAULT);
  threads_.open(thread, IOPRO_LAYER_CACHE, IOPRO_EV_CACHE, IOPRO_CACHE_MAP,
                iopro_enter{objects_.subject(record.subject), record.offset, record.size});
}

void Calls::open_fault(Thread& thread, unsigned op) {
  const Frame& frame = *thread.top();
  threads_.open(thread, IOPRO_LAYER_FS, IOPRO_EV_FS, op,
                iopro_enter{objects_.subject(frame.subject), frame.offset, frame.size});
}

void Calls::leave_fault(Thread& thread, const raw_leave& record) {
  const Frame& frame = *thread.top();
  if (frame.arg == RAW_FAULT_MAKE_WRITABLE) {
    cache_.dirty(thread, IOPRO_DIRTY_FAULT, frame.subject.inode, record.offset, record.size);
  } else if (frame.arg == RAW_FAULT_MAP_AROUND && (record.result & kFaultNoPage) != 0 &&
             record.size > 0) {
    open_fault(thread, IOPRO_OP_FAULT);
    threads_.open(thread, IOPRO_LAYER_CACHE, IOPRO_EV_CACHE, IOPRO_CACHE_MAP,
                  iopro_enter{objects_.subject(frame.subject), record.offset, record.size});
  }
}

// ---- Exits ----

// Closes the top frame.
void Calls::close(Thread& thread, const raw_leave& record) {
  const Frame frame = *thread.top();
  const bool own = frame.place == record.frame;
  if (frame.kind == FrameKind::call) {
    if (frame.asynchronous) return suspend_async(thread);
    return end_call(thread, record.result);
  }
  if (frame.kind == FrameKind::cache_write) cache_.end_write(thread, record.result);
  if (frame.kind == FrameKind::fault && own) leave_fault(thread, record);
  if (frame.is(FrameKind::work, IOPRO_WORK_ALLOCATE) && own)
    journals_.end_allocation(thread, record);
  threads_.pop(thread, record.result);
  if (frame.is(FrameKind::fs_operation, IOPRO_OP_EVICT)) {
    objects_.forget_inode(frame.subject.inode, frame.object, frame.size == 0);
  }
  if (frame.is_call) end_call(thread, frame.kind == FrameKind::fault ? 0 : record.result);
}

// Frames with no exit of their own end with the one around them.
void Calls::leave(Thread& thread, const raw_leave& record) {
  const Frame* frame =
      thread.innermost([&](const Frame& each) { return each.place == record.frame; });
  if (frame == nullptr) return;
  const auto depth = static_cast<std::size_t>(frame - thread.frames.data());
  while (thread.frames.size() > depth) close(thread, record);
}

}  // namespace iopro::bpf
