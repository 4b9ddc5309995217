#include "profiler-core/link/culprits/inode_locks.h"

#include <sys/stat.h>

namespace iopro::link {
namespace {

// These take the lock of the directory that their name is in.
bool locks_folder(const Frame& frame) {
  if (frame.kind == FrameKind::cache) return false;
  switch (frame.op) {
    case IOPRO_OP_CREATE:
    case IOPRO_OP_UNLINK:
    case IOPRO_OP_RENAME:
    case IOPRO_OP_LINK:
    case IOPRO_OP_SYMLINK:
    case IOPRO_OP_MKDIR:
    case IOPRO_OP_RMDIR:
    case IOPRO_OP_LOOKUP:
      return true;
    default:
      return false;
  }
}

bool locks_own_inode(const Frame& frame, bool locks_reads) {
  if (frame.kind == FrameKind::cache) return false;
  switch (frame.op) {
    case IOPRO_OP_READ:
      return locks_reads;
    case IOPRO_OP_WRITE:
    case IOPRO_OP_DIRECT_READ:
    case IOPRO_OP_DIRECT_WRITE:
    case IOPRO_OP_DAX_READ:
    case IOPRO_OP_DAX_WRITE:
    case IOPRO_OP_TRUNCATE:
    case IOPRO_OP_FALLOCATE:
    case IOPRO_OP_SETATTR:
    case IOPRO_OP_READDIR:
    case IOPRO_OP_UNLINK:
    case IOPRO_OP_RMDIR:
      return true;
    default:
      return false;
  }
}

// A buffered write with O_SYNC has released the lock by the time that it syncs.
bool has_released(const Thread& thread, const Frame& frame) {
  return frame.op == IOPRO_OP_WRITE && thread.call() != nullptr && thread.call()->syncs;
}

}  // namespace

std::string_view InodeLocks::folder_of(const Frame& frame) const {
  const std::string_view path = context_.catalog.paths[frame.target.path];
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return {};
  return path.substr(0, std::max<std::size_t>(slash, 1));
}

bool InodeLocks::takes(const Frame& frame, const Lock& lock) const {
  if (!frame.is_operation()) return false;
  if (frame.inode == lock.inode) return locks_own_inode(frame, lock.locks_reads);
  return !lock.folder.empty() && locks_folder(frame) && folder_of(frame) == lock.folder;
}

const Frame* InodeLocks::frame_holding(Thread& thread, const Lock& lock) const {
  if (thread.waits_for_lock_of(lock.inode)) return nullptr;
  return thread.innermost(
      [&](const Frame& frame) { return takes(frame, lock) && !has_released(thread, frame); });
}

void InodeLocks::begin_wait(InodeKey inode) {
  Lock& lock = contended_[inode];
  if (lock.waiters++ > 0) return;
  lock.inode = inode;
  lock.since = lock.blamed_until = context_.now;
  if (inode == InodeKey::none) return;
  const Target target = files_.target(inode);
  const File& file = context_.catalog.files[target.file];
  lock.locks_reads = context_.catalog.texts[file.fs] == "xfs";
  if (!S_ISDIR(file.mode) || target.path == PathId::none) return;
  lock.folder = context_.catalog.paths[target.path];
  lock.folder_id = target.path;
  folders_[lock.folder] = inode;
}

// If others held the holder up while it had the lock, they get the same part of the blame.
void InodeLocks::blame_holder(Lock& lock, const Thread& thread, const Frame& frame) {
  const Nanos time = context_.now - lock.blamed_until;
  const LiveCall* call = thread.call();
  const Culprit holder{call != nullptr ? call->row.actor : thread.actor, frame.target,
                       DelayReason::lock};
  lock.last_holder = holder;
  if (time <= 0) return;
  Nanos own = time;
  if (call != nullptr && call->delays) {
    const auto& actors = context_.catalog.actors;
    const Nanos held = context_.now - std::max(call->row.start, call->delays->lock_taken);
    for (const auto& [culprit, delay] : call->delays->latest.shares()) {
      const bool is_other = culprit.actor != ActorId::none &&
                            actors[culprit.actor].process != actors[holder.actor].process;
      if (!is_other && culprit.reason != DelayReason::limit) continue;
      const Nanos part = std::min(own, scaled(delay, time, held));
      lock.holders.add(context_.now, culprit, part);
      own -= part;
    }
  }
  lock.holders.add(context_.now, holder, own);
  lock.blamed_until = context_.now;
}

void InodeLocks::operation_ended(const Thread& thread, const Frame& frame) {
  const auto release_if_taken = [&](InodeKey inode) {
    const auto found = contended_.find(inode);
    if (inode == InodeKey::none || found == contended_.end() || !takes(frame, found->second))
      return;
    Lock& lock = found->second;
    // Whoever had to wait for the lock has it now, so this thread released it some time ago.
    if (lock.holder != Tid{} && lock.holder != thread.tid) return;
    blame_holder(lock, thread, frame);
    lock.holder = {};
  };
  if (has_released(thread, frame)) return;
  release_if_taken(frame.inode);
  if (folders_.empty() || !locks_folder(frame)) return;
  if (const auto folder = folders_.find(folder_of(frame)); folder != folders_.end())
    release_if_taken(folder->second);
}

void InodeLocks::operation_begins(Thread& thread, std::uint8_t op) {
  if (op != IOPRO_OP_FSYNC && op != IOPRO_OP_FDATASYNC) return;
  if (const Frame* write = thread.operation(); write != nullptr && write->op == IOPRO_OP_WRITE)
    operation_ended(thread, *write);
}

// A waiter often gets the lock before the last holder has left its operation.
void InodeLocks::blame_unseen_holder(Lock& lock, const Thread& acquirer) {
  const Nanos time = context_.now - lock.blamed_until;
  const auto holds = [&](Thread& thread) {
    const Frame* frame = &thread != &acquirer ? frame_holding(thread, lock) : nullptr;
    return frame != nullptr && (thread.tid == lock.holder || frame->start <= lock.blamed_until);
  };
  // Just after a release, this is the time that the lock takes to change hands.
  const bool changing_hands = lock.holder == Tid{} && lock.last_holder;
  const Nanos worth_a_search = changing_hands ? kShortestUnexplainedDelay : kShortestDelay;
  Thread* holder = lock.holder != Tid{} ? threads_.find(lock.holder) : nullptr;
  if (holder == nullptr || !holds(*holder))
    holder = time >= worth_a_search ? threads_.only(holds) : nullptr;
  if (holder != nullptr) return blame_holder(lock, *holder, *frame_holding(*holder, lock));
  const bool by_last = changing_hands && time < worth_a_search;
  lock.holders.add(context_.now, by_last ? *lock.last_holder : Culprit{.reason = DelayReason::lock},
                   time);
  lock.blamed_until = std::max(lock.blamed_until, context_.now);
}

void InodeLocks::end_wait(const Thread& thread, Waiter& waiter, bool acquired) {
  const auto found = contended_.find(waiter.inode);
  Lock& lock = found->second;
  if (acquired) {
    blame_unseen_holder(lock, thread);
    lock.holder = thread.tid;
    const Nanos time = context_.now - waiter.start;
    if (time >= kShortestDelay)
      lock.holders.blame_since(waiter.start - lock.since, time, waiter.blame);
  }
  if (--lock.waiters > 0) return;
  folders_.erase(lock.folder);
  contended_.erase(found);
}

void InodeLocks::keep(IdsInUse& ids) const {
  for (const auto& [inode, lock] : contended_) {
    ids.keep(lock.folder_id);
    lock.holders.keep(ids);
    if (lock.last_holder) lock.last_holder->keep(ids);
  }
}

}  // namespace iopro::link
