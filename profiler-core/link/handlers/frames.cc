#include "profiler-core/link/handlers/frames.h"

namespace iopro::link {
namespace {

// Stacked file systems, faults and reclaim reach a few dozen.
constexpr std::size_t kMostFrames = 256;

bool creates(std::uint8_t op) {
  return op == IOPRO_OP_CREATE || op == IOPRO_OP_MKDIR || op == IOPRO_OP_SYMLINK;
}

Layer layer_of(FrameKind kind) {
  if (kind == FrameKind::vfs) return Layer::vfs;
  return kind == FrameKind::fs ? Layer::fs : Layer::cache;
}

bool is_fault(const Frame& frame) {
  return frame.is(FrameKind::fs, IOPRO_OP_FAULT) || frame.is(FrameKind::fs, IOPRO_OP_MKWRITE) ||
         frame.is(FrameKind::cache, IOPRO_CACHE_MAP);
}

// Only the call's first operation is its own: overlayfs renames and links to copy a file up.
void note_naming(LiveCall& call, Naming naming) {
  if (!call.has_subject && call.naming == Naming::none) call.naming = naming;
}

void note_purpose(Calls& calls, LiveCall& call, const Frame& frame) {
  if (frame.kind == FrameKind::cache) {
    call.reads |= frame.arg == IOPRO_CACHE_READ;
    call.writes |= frame.arg == IOPRO_CACHE_WRITE;
    return;
  }
  switch (frame.arg) {
    case IOPRO_OP_READ:
    case IOPRO_OP_DIRECT_READ:
      call.reads = true;
      break;
    case IOPRO_OP_WRITE:
    case IOPRO_OP_DIRECT_WRITE:
      call.writes = true;
      break;
    case IOPRO_OP_FSYNC:
    case IOPRO_OP_FDATASYNC:
    case IOPRO_OP_SYNC:
    case IOPRO_OP_SYNC_RANGE:
      calls.note_sync(call);
      break;
    case IOPRO_OP_RENAME:
      note_naming(call, Naming::rename);
      break;
    case IOPRO_OP_LINK:
      note_naming(call, Naming::link);
      break;
    case IOPRO_OP_UNLINK:
      note_naming(call, Naming::unlink);
      break;
    default:
      break;
  }
}

void note_subject(LiveCall& call, const Frame& frame) {
  if (frame.kind != FrameKind::cache && frame.arg == IOPRO_OP_LOOKUP) return;
  Call& row = call.row;
  if (!call.has_subject) {
    call.has_subject = true;
    if (row.target.file == FileId::none || frame.target.file != FileId::none) {
      row.target = frame.target;
    }
    row.offset = frame.offset;
    row.size = frame.size;
  } else if (row.target.file == FileId::none && row.target.path == frame.target.path) {
    row.target.file = frame.target.file;
  } else if (frame.kind == FrameKind::vfs && frame.arg == IOPRO_OP_WRITE &&
             row.other_path == PathId::none && frame.target.file != row.target.file) {
    row.other_path = frame.target.path;
    row.other_file = frame.target.file;
  }
}

}  // namespace

void Frames::edge(Thread& thread) {
  accountant_.ran(thread, context_.now);
  thread.below = kInItsFrame;
  thread.last_edge = context_.now;
}

Frame& Frames::push(Thread& thread, FrameKind kind, std::uint8_t arg, Layer layer) {
  if (thread.frames.size() >= kMostFrames) {
    ++context_.counters.unbalanced_frames;
    abandon(thread);
  }
  const bool inside_storage = !thread.frames.empty() && thread.frames.back().on_storage;
  const bool aside =
      kind != FrameKind::call && !thread.frames.empty() && thread.frames.back().aside;
  Frame& frame = thread.frames.emplace_back(blank<Frame>);
  frame.on_storage = inside_storage;
  frame.aside = aside;
  frame.kind = kind;
  frame.arg = arg;
  frame.layer = layer;
  frame.start = context_.now;
  frame.first_absent = thread.absent.size();
  return frame;
}

void Frames::check_depth(Thread& thread, std::uint8_t depth) {
  constexpr std::size_t kDeepestTold = (1U << IOPRO_ARG_BITS) - 1;
  if (depth == kUnknownDepth) return;
  if (std::min(thread.frames.size(), kDeepestTold) != depth) {
    if (thread.depth_known) ++context_.counters.unbalanced_frames;
    abandon(thread);
    thread.frames.resize(depth);
  }
  thread.depth_known = true;
}

void Frames::call(Thread& thread, const iopro_call& facts) {
  const Nanos began = context_.time_ago(facts.age, context_.catalog.info.start);
  // An asynchronous call may have been queued while the thread was busy with another.
  const Nanos start = facts.async_id != 0 ? began : std::max(began, thread.last_edge);
  accountant_.ran(thread, start);
  thread.below = kInItsFrame;
  thread.last_edge = std::max(thread.last_edge, start);
  push(thread, FrameKind::call, 0, Layer::syscall);
  thread.push_call(calls_.begin(facts, start, thread.actor));
}

Target Frames::target(Thread& thread, const iopro_subject& subject) {
  const iopro_subject& last = thread.last_subject;
  // Below the VFS there is no mount, but the name is the one that the call came by.
  const bool same_name = subject.name == last.name && subject.name != 0 &&
                         (subject.mount == last.mount || subject.mount == 0) &&
                         thread.last_paths_version == paths_.version();
  if (same_name && subject.inode == last.inode) return thread.last_target;
  if (subject.name == 0) {
    const Frame* around = thread.innermost(
        [&](const Frame& frame) { return frame.is_operation() && frame.object == subject.inode; });
    return around != nullptr && subject.inode != 0 ? around->target : files_.target(subject.inode);
  }
  iopro_subject whole = subject;
  if (subject.mount == 0 && subject.name == last.name) whole.mount = last.mount;
  thread.last_subject = whole;
  thread.last_paths_version = paths_.version();
  return thread.last_target = files_.target(whole, thread.root);
}

// A stacked file system passes these operations on to the file beneath.
void Frames::note_lower(Thread& thread, const Frame& frame) {
  const Frame& upper = (&frame)[-1];
  const bool passed = frame.arg == IOPRO_OP_READ || frame.arg == IOPRO_OP_WRITE ||
                      frame.arg == IOPRO_OP_FSYNC || frame.arg == IOPRO_OP_FDATASYNC;
  if (!passed || upper.arg != frame.arg || upper.target.file == FileId::none ||
      upper.target.file == frame.target.file) {
    return;
  }
  context_.catalog.files[upper.target.file].lower = frame.target.file;
  if (frame.arg == IOPRO_OP_WRITE) renames_.written_through(upper.target.file, frame.target);
  LiveCall* call = thread.call();
  // A copy's other path is its destination.
  if (call != nullptr && call->row.target == upper.target &&
      (&upper == thread.frames.data() || (&upper)[-1].kind == FrameKind::call)) {
    call->row.other_path = frame.target.path;
  }
}

void Frames::begin_operation(Thread& thread, Frame& frame) {
  frame.on_storage |= frame.kind != FrameKind::vfs || IOPRO_OP_IS_STORAGE(frame.arg, frame.object);
  if (frame.kind == FrameKind::vfs) {
    frame.id = next(last_vfs_id_);
    if (thread.frames.size() > 1 && (&frame)[-1].kind == FrameKind::vfs) note_lower(thread, frame);
  }
  if (frame.kind == FrameKind::fs) frame.id = next(context_.last_fs_op);
  // Work for others, such as writeback in reclaim, says nothing of the call.
  if (LiveCall* call = thread.call(); call != nullptr && thread.works.empty()) {
    frame.aside |= is_fault(frame) && !call->traits.maps;
    if (frame.aside) return;
    note_purpose(calls_, *call, frame);
    note_subject(*call, frame);
  }
}

void Frames::enter(Thread& thread, FrameKind kind, std::uint8_t arg, const iopro_enter& facts) {
  edge(thread);
  const Target its = target(thread, facts.subject);
  FileId created{};
  if (kind != FrameKind::cache && creates(arg) && facts.subject.inode == 0) {
    const Frame* around = thread.operation();
    const bool reserved = around != nullptr && around->name == facts.subject.name &&
                          around->target.file != FileId::none;
    created = reserved ? around->target.file : files_.reserve(its.path);
  }
  Frame& frame = push(thread, kind, arg, layer_of(kind));
  frame.object = facts.subject.inode;
  frame.name = facts.subject.name;
  frame.target = its;
  if (created != FileId::none) frame.target.file = created;
  frame.offset = or_none(facts.offset);
  frame.size = or_none(facts.size);
  begin_operation(thread, frame);
}

void Frames::enter_same(Thread& thread, FrameKind kind, std::uint8_t arg) {
  edge(thread);
  push(thread, kind, arg, layer_of(kind));
  Frame& frame = thread.frames.back();
  if (thread.frames.size() > 1 && (&frame)[-1].is_operation()) {
    const Frame& around = (&frame)[-1];
    frame.object = around.object;
    frame.name = around.name;
    frame.target = around.target;
    frame.offset = around.offset;
    frame.size = around.size;
  }
  begin_operation(thread, frame);
}

void Frames::work(Thread& thread, std::uint8_t kind, const iopro_range& facts) {
  edge(thread);
  if (const CallRef call = kind == IOPRO_WORK_CALL ? calls_.resume(facts.object) : CallRef{}) {
    push(thread, FrameKind::call, 0, Layer::syscall);
    thread.push_call(call);
    return;
  }
  Layer layer = thread.frames.empty() ? Layer::fs : thread.frames.back().layer;
  Work work = roles_.begin_work(thread, kind, facts, layer);
  Frame& frame = push(thread, FrameKind::work, kind, layer);
  frame.on_storage |= kind != IOPRO_WORK_CALL;
  frame.object = facts.object;
  frame.offset = bounded(facts.offset);
  frame.size = bounded(facts.size);
  thread.works.push_back(std::move(work));
}

void Frames::wait(Thread& thread, WaitKind kind, const iopro_range& facts) {
  edge(thread);
  if (kind == WaitKind::folio_lock) {
    cache_ops_.found_locked(thread, facts.object, Range::of(facts.offset, facts.size));
  }
  for (const CallRef& call : thread.calls) calls_.land(*call);
  WaiterRef waiter = roles_.begin_wait(thread, kind, facts);
  push(thread, FrameKind::wait, 0, waiter->layer);
  thread.waits.push_back(std::move(waiter));
}

void Frames::submit(Thread& thread) {
  descend(thread, Layer::block);
  LiveCall* call = thread.call();
  if (call == nullptr || !call->row.asynchronous) return;
  // The disk may be at work, or even done, before the submission returns.
  const Frame& frame = thread.frames.back();
  if (context_.lacks(Layer::fs) || frame.is(FrameKind::fs, IOPRO_OP_DIRECT_READ) ||
      frame.is(FrameKind::fs, IOPRO_OP_DIRECT_WRITE)) {
    accountant_.ran(thread, context_.now);
    calls_.launch(*call);
  }
}

void Frames::subject(Thread& thread, std::uint8_t role, const iopro_subject& facts) {
  if (role == IOPRO_SUBJECT_CREATED) {
    FileId reserved{};
    for (Frame& frame : thread.frames) {
      if (!frame.is_operation() || frame.object != 0 || frame.name != facts.name) continue;
      frame.object = facts.inode;
      reserved = std::max(reserved, frame.target.file);
    }
    files_.bind(facts.inode, reserved);
  }
  const Target its = target(thread, facts);
  LiveCall* call = thread.call();
  if (call == nullptr) return;
  if (role == IOPRO_SUBJECT_OPERATION) {
    edge(thread);
    thread.frames.back().on_storage = true;
  }
  if (role == IOPRO_SUBJECT_OTHER || role == IOPRO_SUBJECT_EXCHANGED) {
    // If the old name is not recorded, as an overlay's folder, the call's file is the one beneath.
    if (call->row.target.path == PathId::none) return;
    call->row.other_path = its.path;
    call->row.other_file = its.file;
    if (role == IOPRO_SUBJECT_EXCHANGED) call->naming = Naming::exchange;
  } else if (role <= IOPRO_SUBJECT_OPERATION) {
    call->row.target = its;
  }
}

void Frames::append(Thread& thread, Bytes offset) {
  const Frame* write = thread.operation();
  if (write == nullptr) return;
  const Target file = write->target;
  thread.innermost([&](Frame& frame) {
    if (frame.is_operation() && frame.target == file) frame.offset = offset;
    return false;
  });
  LiveCall* call = thread.call();
  if (call != nullptr && call->row.target == file && !call->reads) call->row.offset = offset;
}

void Frames::locate(Thread& thread, Bytes address) {
  if (thread.frames.empty() || thread.frames.back().kind != FrameKind::fs) return;
  Frame& frame = thread.frames.back();
  frame.address = address;
  if (frame.arg != IOPRO_OP_DAX_MAP) frame.layer = Layer::device;
}

void Frames::write_operation(Thread& thread, const Frame& frame, Nanos end) {
  if (frame.arg == IOPRO_OP_TRUNCATE && frame.target.file != FileId::none &&
      frame.offset != kNone) {
    context_.catalog.files[frame.target.file].size = frame.offset;
  }
  if ((context_.wants & kWantOps) == 0) return;
  Op row{frame.id,          thread.call_id(), OpId::none,   frame.start,  end,
         OpType{frame.arg}, thread.actor,     frame.target, frame.offset, frame.size};
  if (frame.kind == FrameKind::vfs) {
    context_.sink.vfs_op(row);
    return;
  }
  const Frame* vfs =
      thread.innermost([](const Frame& each) { return each.kind == FrameKind::vfs; });
  if (vfs != nullptr) row.vfs = vfs->id;
  row.address = frame.address;
  context_.sink.fs_op(row);
}

void Frames::pop(Thread& thread, Nanos end, Bytes copied) {
  const Frame frame = thread.frames.back();
  thread.frames.pop_back();
  switch (frame.kind) {
    case FrameKind::call:
      calls_.suspend(*thread.call());
      thread.pop_call();
      break;
    case FrameKind::vfs:
    case FrameKind::fs:
      if (frame.is(FrameKind::fs, IOPRO_OP_FAULT)) cache_ops_.leave_fault(thread, frame, end);
      write_operation(thread, frame, end);
      break;
    case FrameKind::cache:
      cache_ops_.leave(thread, frame, end, copied);
      break;
    case FrameKind::work:
      thread.works.pop_back();
      if (end != kNone) roles_.end_work(frame);
      break;
    case FrameKind::wait:
      roles_.end_wait(thread, *thread.waits.back(), end);
      thread.waits.pop_back();
      break;
    case FrameKind::unknown:
      break;
  }
}

void Frames::leave(Thread& thread, unsigned count, Bytes copied) {
  for (; count > 0 && !thread.frames.empty(); --count) {
    // A wait accounts for its own time.
    if (thread.frames.back().kind != FrameKind::wait) edge(thread);
    pop(thread, context_.now, std::exchange(copied, kNone));
  }
  if (count > 0 && thread.depth_known) ++context_.counters.unbalanced_frames;
}

void Frames::leave_call(Thread& thread, std::int64_t result) {
  if (thread.wide_result) result = *std::exchange(thread.wide_result, std::nullopt);
  while (!thread.frames.empty()) {
    const FrameKind kind = thread.frames.back().kind;
    const bool returning = kind == FrameKind::call && !thread.call()->row.asynchronous;
    if (returning) {
      edge(thread);
      calls_.end(*thread.call(), result, context_.now);
    }
    // The call's frame is among those that the log lacks, and so may be others beneath it.
    if (kind == FrameKind::unknown && thread.frames.size() > 1) thread.depth_known = false;
    leave(thread, 1);
    if (returning) return;
  }
  ++context_.counters.events_without_start;
}

void Frames::abandon(Thread& thread) {
  while (!thread.frames.empty()) pop(thread, kNone, kNone);
  thread.absent.clear();
  thread.below = kInItsFrame;
  thread.depth_known = false;
}

}  // namespace iopro::link
