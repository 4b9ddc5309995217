#include "profiler-core/link/handlers/operations.h"

namespace iopro::link {
namespace {

bool creates(std::uint8_t op) {
  return op == IOPRO_OP_CREATE || op == IOPRO_OP_MKDIR || op == IOPRO_OP_SYMLINK;
}

bool is_fault(const Frame& frame) {
  return frame.is_fs(IOPRO_OP_FAULT) || frame.is_fs(IOPRO_OP_MKWRITE) ||
         frame.is_cache(IOPRO_CACHE_MAP);
}

// Only the call's first operation counts, because overlayfs renames and links to copy a file up.
void note_name_change(LiveCall& call, NameChange change) {
  if (!call.has_subject && call.name_change == NameChange::none) call.name_change = change;
}

void note_kind_of_call(Calls& calls, LiveCall& call, const Frame& frame) {
  if (frame.kind == FrameKind::cache) {
    call.reads |= frame.op == IOPRO_CACHE_READ;
    call.writes |= frame.op == IOPRO_CACHE_WRITE;
    return;
  }
  switch (frame.op) {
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
      note_name_change(call, NameChange::rename);
      break;
    case IOPRO_OP_LINK:
      note_name_change(call, NameChange::link);
      break;
    case IOPRO_OP_UNLINK:
      note_name_change(call, NameChange::unlink);
      break;
    default:
      break;
  }
}

// A call takes its file and range from its first operation other than a lookup. A later write to
// another file, as in a copy, gives it its other path.
void note_subject(LiveCall& call, const Frame& frame) {
  if (frame.kind != FrameKind::cache && frame.op == IOPRO_OP_LOOKUP) return;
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
  } else if (frame.kind == FrameKind::vfs && frame.op == IOPRO_OP_WRITE &&
             row.other_path == PathId::none && frame.target.file != row.target.file) {
    row.other_path = frame.target.path;
    row.other_file = frame.target.file;
  }
}

}  // namespace

Target Operations::resolve(Thread& thread, const FileKey& file) {
  const FileKey& last = thread.last_file;
  // Events below the VFS have no mount. If the name is the last one, the mount is the last one too.
  const bool same_name = file.name == last.name && file.name != NameKey::none &&
                         (file.mount == last.mount || file.mount == MountKey::none) &&
                         thread.last_paths_version == files_.paths_version();
  if (same_name && file.inode == last.inode) return thread.last_target;
  if (file.name == NameKey::none) {
    const Frame* around = thread.innermost(
        [&](const Frame& frame) { return frame.is_operation() && frame.inode == file.inode; });
    return around != nullptr && file.inode != InodeKey::none ? around->target
                                                             : files_.target(file.inode);
  }
  FileKey with_mount = file;
  if (file.mount == MountKey::none && file.name == last.name) with_mount.mount = last.mount;
  thread.last_file = with_mount;
  thread.last_paths_version = files_.paths_version();
  return thread.last_target = files_.target(with_mount, thread.root);
}

// Called for a VFS operation directly inside another. A stacked file system, such as overlayfs,
// passes reads, writes and syncs on to the lower file in this way.
void Operations::note_lower_file(Thread& thread, const Frame& frame) {
  const Frame& upper = (&frame)[-1];
  const bool passed = frame.op == IOPRO_OP_READ || frame.op == IOPRO_OP_WRITE ||
                      frame.op == IOPRO_OP_FSYNC || frame.op == IOPRO_OP_FDATASYNC;
  if (!passed || upper.op != frame.op || upper.target.file == FileId::none ||
      upper.target.file == frame.target.file) {
    return;
  }
  files_.stack(upper.target.file, frame.target, frame.op == IOPRO_OP_WRITE);
  LiveCall* call = thread.call();
  // Only the call's outermost operation counts, because a copy's other path is its destination.
  if (call != nullptr && call->row.target == upper.target &&
      (&upper == thread.frames.begin() || (&upper)[-1].kind == FrameKind::call)) {
    call->row.other_path = frame.target.path;
  }
}

void Operations::begin(Thread& thread, Frame& frame) {
  frame.on_storage |=
      frame.kind != FrameKind::vfs || IOPRO_OP_IS_STORAGE(frame.op, raw(frame.inode));
  if (frame.kind == FrameKind::vfs) {
    frame.id = next(last_vfs_id_);
    if ((&frame)[-1].kind == FrameKind::vfs) note_lower_file(thread, frame);
  }
  if (frame.kind == FrameKind::fs) frame.id = next(context_.last_fs_op);
  // Work for others, such as writeback in reclaim, says nothing of the call.
  if (LiveCall* call = thread.call(); call != nullptr && thread.works.empty()) {
    frame.in_argument_fault |= is_fault(frame) && !call->traits.maps;
    if (frame.in_argument_fault) return;
    note_kind_of_call(calls_, *call, frame);
    note_subject(*call, frame);
  }
}

Target Operations::target_of(Thread& thread, FrameKind kind, std::uint8_t op, const FileKey& file) {
  Target result = resolve(thread, file);
  if (kind != FrameKind::cache && creates(op) && file.inode == InodeKey::none) {
    // The file system's create shares the file that the VFS's create reserved.
    const Frame* around = thread.operation();
    const bool reserved =
        around != nullptr && around->name == file.name && around->target.file != FileId::none;
    result.file = reserved ? around->target.file : files_.reserve(result.path);
  }
  return result;
}

void Operations::end(Thread& thread, const Frame& frame, Nanos end, Bytes copied) {
  if (frame.kind == FrameKind::cache) return cache_ops_.leave(thread, frame, end, copied);
  if (frame.is_fs(IOPRO_OP_FAULT)) cache_ops_.leave_fault(thread, frame, end);
  if (frame.op == IOPRO_OP_TRUNCATE && frame.target.file != FileId::none && frame.offset != kNone) {
    context_.catalog.files[frame.target.file].size = frame.offset;
  }
  if ((context_.wants & kWantOps) != 0) write_row(thread, frame, end);
}

void Operations::name_subject(Thread& thread, SubjectRole role, const FileKey& file) {
  if (role == SubjectRole::created) {
    FileId reserved{};
    for (Frame& frame : thread.frames) {
      if (!frame.is_operation() || frame.inode != InodeKey::none || frame.name != file.name)
        continue;
      frame.inode = file.inode;
      reserved = std::max(reserved, frame.target.file);
    }
    files_.bind(file.inode, reserved);
  }
  const Target target = resolve(thread, file);
  LiveCall* call = thread.call();
  if (call == nullptr) return;
  if (role == SubjectRole::other || role == SubjectRole::exchanged) {
    // If the old name was not recorded, as for an overlay's folder, the call's file will be the
    // lower one. This new name is not that file's.
    if (call->row.target.path == PathId::none) return;
    call->row.other_path = target.path;
    call->row.other_file = target.file;
    if (role == SubjectRole::exchanged) call->name_change = NameChange::exchange;
  } else if (role <= SubjectRole::operation) {
    call->row.target = target;
  }
}

void Operations::set_append_offset(Thread& thread, Bytes offset) {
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

void Operations::set_dax_address(Thread& thread, Bytes address) {
  if (thread.frames.empty() || thread.frames.back().kind != FrameKind::fs) return;
  Frame& frame = thread.frames.back();
  frame.address = address;
  if (frame.op != IOPRO_OP_DAX_MAP) frame.layer = Layer::device;
}

void Operations::write_row(Thread& thread, const Frame& frame, Nanos end) {
  Op row{frame.id,         thread.call_id(), OpId::none,   frame.start,  end,
         OpType{frame.op}, thread.actor,     frame.target, frame.offset, frame.size};
  if (frame.kind == FrameKind::vfs) {
    context_.sink.vfs_op(row);
    return;
  }
  if (const Frame* vfs = thread.vfs_operation()) row.vfs = vfs->id;
  row.address = frame.address;
  context_.sink.fs_op(row);
}

}  // namespace iopro::link
