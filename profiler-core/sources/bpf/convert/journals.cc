#include "profiler-core/sources/bpf/convert/journals.h"

#include <algorithm>

namespace iopro::bpf {
namespace {

// ext4 looks up at most this many blocks of a folder before it reads them.
constexpr std::size_t kMostLabels = 8;

// The h_blocktype of jbd2's own blocks.
enum JournalBlock : std::uint8_t {
  kDescriptor = 1,
  kCommit,
  kSuperblock1,
  kSuperblock2,
  kRevoke,
};

unsigned detail_of_block(const Thread& thread, unsigned detail, std::uint64_t sector) {
  const auto label = std::find_if(thread.labels.rbegin(), thread.labels.rend(),
                                  [&](const raw_range& each) { return each.object == sector; });
  return detail == IOPRO_DETAIL_NONE && label != thread.labels.rend() ? label->head.arg : detail;
}

// The file system does this for the call that made the direct write, and in that call's name.
bool finishes_direct_write(Thread& thread) {
  if (thread.top() == nullptr) return false;
  const Frame& top = *thread.top();
  // An overlay passes an asynchronous write on through no hook, so its own frame is on top.
  return top.direct || top.is(FrameKind::step, IOPRO_OP_WRITE) || top.kind == FrameKind::call ||
         top.is(FrameKind::work, IOPRO_WORK_REQUEST);
}

// An allocation by XFS has a frame that is not opened in the log until its end.
bool is_allocating(Thread& thread) {
  const Frame* frame = thread.innermost(FrameKind::work, IOPRO_WORK_ALLOCATE);
  return frame != nullptr && frame->place != 0;
}

}  // namespace

void Journals::take(Thread& thread, const raw_range& record) {
  if (!options_.logs(IOPRO_LAYER_JOURNAL)) return;
  const unsigned arg = record.head.arg;
  const DeviceNumber device = objects_.announce_device(record.device);
  const auto transaction = static_cast<std::uint32_t>(record.offset);
  switch (record.head.kind) {
    case RAW_WORK:
      return begin_work(thread, record);
    case RAW_ALLOCATE:
      return allocate(thread, record);
    case RAW_FAST_COMMIT:
      return fast_commit(thread, record);
    case RAW_LABEL:
      if (thread.labels.size() == kMostLabels) thread.labels.erase(thread.labels.begin());
      return thread.labels.push_back(record);
    case RAW_CHANGE:
      threads_.act(thread);
      return log_.put(IOPRO_EV_CHANGE, detail_of_block(thread, arg, record.object),
                      iopro_change{device, record.object, record.size != 0 ? transaction : 0,
                                   static_cast<std::uint32_t>(record.size)});
    case RAW_FORGET_BLOCK:
      return log_.put(IOPRO_EV_FORGET_BLOCK, 0, iopro_change{device, record.object});
    case RAW_COMMIT_WANTED:
      threads_.act(thread);
      return log_.put(IOPRO_EV_COMMIT_WANTED, arg, iopro_transaction{device, transaction});
    case RAW_ITEM:
      return put_item(thread, arg, device,
                      arg == IOPRO_ITEM_FILLED ? log_buffer_number(record.object) : record.object,
                      record.offset);
    case RAW_LOGGED_ITEM:
      return thread.logged_items.push_back(record);
    case RAW_LOGGED:
      return note_checkpoint(thread, record);
    case RAW_INODE_FLUSH:
      threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, IOPRO_WORK_ITEM, 0,
                          {device, record.object, 0});
      put_item(thread, IOPRO_ITEM_NOTED, device, record.offset, 0);
      return threads_.pop(thread);
    default:
      return;
  }
}

void Journals::begin_work(Thread& thread, const raw_range& record) {
  const auto work = static_cast<iopro_work>(record.head.arg);
  if (work == IOPRO_WORK_REPACK || (work == IOPRO_WORK_ALLOCATE && record.size != 0)) {
    cache_.catch_up(record.object, record.progress);
    threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, work, record.frame,
                        {objects_.inode_id(record.object), record.offset, record.size});
    if (record.frame == 0) threads_.pop(thread);
  } else if (work == IOPRO_WORK_ALLOCATE) {
    cache_.catch_up(record.object, record.progress);
    threads_.push(thread, {.kind = FrameKind::work,
                           .arg = IOPRO_WORK_ALLOCATE,
                           .place = record.frame,
                           .subject = {.inode = record.object}});
  } else if (work == IOPRO_WORK_KERNEL) {
    threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, work, record.frame,
                        {static_cast<std::uint32_t>(record.offset)});
  } else if (work != IOPRO_WORK_CONVERT) {
    threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, work, record.frame,
                        {record.device, record.offset, 0});
  } else if (!finishes_direct_write(thread)) {
    threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, work, record.frame,
                        {objects_.inode_id(record.object), record.offset, record.size});
  }
}

// ext4 has a tracepoint only at the start. The work lasts until the next, or until writeback ends.
void Journals::allocate(Thread& thread, const raw_range& record) {
  const Frame* top = thread.top();
  if (top != nullptr && top->kind == FrameKind::work && top->place == 0 &&
      (top->arg == IOPRO_WORK_ALLOCATE || top->arg == IOPRO_WORK_ALLOCATE_UNWRITTEN)) {
    threads_.pop(thread);
    top = thread.top();
  }
  if (top == nullptr || !top->is(FrameKind::fs_operation, IOPRO_OP_WRITEPAGES)) return;
  cache_.catch_up(record.object, record.progress);
  threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, static_cast<iopro_work>(record.head.arg), 0,
                      {objects_.inode_id(record.object), record.offset, record.size});
}

void Journals::end_allocation(Thread& thread, const raw_leave& record) {
  const iopro_range range{objects_.inode_id(thread.top()->subject.inode), record.offset,
                          record.size};
  if (record.result == 0 && thread.top()->logged == 0) {
    threads_.open(thread, IOPRO_LAYER_JOURNAL, IOPRO_EV_WORK, IOPRO_WORK_ALLOCATE, range);
  }
  put_logged_items(thread);
}

void Journals::fast_commit(Thread& thread, const raw_range& record) {
  if (record.head.arg != 0) {
    threads_.begin_work(thread, IOPRO_LAYER_JOURNAL, IOPRO_WORK_FAST_COMMIT, 0,
                        {record.device, record.offset, 0});
  } else if (thread.top() != nullptr && thread.top()->is(FrameKind::work, IOPRO_WORK_FAST_COMMIT)) {
    threads_.pop(thread);
  }
}

void Journals::put_item(Thread& thread, unsigned action, DeviceNumber device, std::uint64_t number,
                        std::uint64_t value) {
  threads_.act(thread);
  log_.put(IOPRO_EV_ITEM, action, iopro_item{device, 0, number, static_cast<std::uint32_t>(value)});
}

// The tracepoint behind this record also fires outside a commit, when there are no new items.
void Journals::note_checkpoint(Thread& thread, const raw_range& record) {
  for (raw_range& item : thread.logged_items) {
    if (item.offset == 0) item.offset = record.offset;
  }
  if (!is_allocating(thread)) put_logged_items(thread);
}

void Journals::put_logged_items(Thread& thread) {
  for (const raw_range& item : thread.logged_items) {
    put_item(thread, item.head.arg, item.device, item.object, item.offset);
  }
  thread.logged_items.clear();
}

std::uint64_t Journals::log_buffer_number(Address buffer) {
  return log_buffers_.try_emplace(buffer, log_buffers_.size() + 1).first->second;
}

bool Journals::declare_buffer(Thread& thread, std::uint32_t bio_id, const raw_bio& bio,
                              const raw_range& record) {
  const auto size = static_cast<std::uint32_t>(bio.size);
  const bool writes = (bio.opf & 1) != 0;
  const Frame* journal = thread.innermost([](const Frame& frame) {
    return frame.kind == FrameKind::work && frame.arg >= IOPRO_WORK_COMMIT &&
           frame.arg <= IOPRO_WORK_CHECKPOINT;
  });
  const auto put_journal_part = [&](iopro_detail detail, std::uint64_t home_sector) {
    iopro_transaction of{bio.device, 0};
    if (journal != nullptr) of = {journal->object, static_cast<std::uint32_t>(journal->offset)};
    threads_.act(thread);
    log_.put(IOPRO_EV_JOURNAL_PART, detail, iopro_journal_part{bio_id, size, of, home_sector});
    return true;
  };

  const bool committing = journal != nullptr && journal->arg == IOPRO_WORK_COMMIT;
  if ((record.size & RAW_BUFFER_COPY) != 0) {
    return committing && put_journal_part(IOPRO_DETAIL_NONE, record.offset);
  }
  const bool mounted = (record.size & RAW_BUFFER_MOUNTED) != 0;
  if ((record.size & RAW_BUFFER_JBD2) != 0 && (mounted || journal != nullptr)) {
    if (record.offset == kSuperblock1 || record.offset == kSuperblock2) {
      return put_journal_part(IOPRO_DETAIL_JOURNAL_SUPERBLOCK, 0);
    }
    if (!committing) return false;
    if (record.offset == kDescriptor) return put_journal_part(IOPRO_DETAIL_DESCRIPTOR, 0);
    return put_journal_part(record.offset == kCommit ? IOPRO_DETAIL_COMMIT : IOPRO_DETAIL_REVOKE,
                            0);
  }
  if (writes && journal != nullptr && journal->arg == IOPRO_WORK_FAST_COMMIT) {
    return put_journal_part(IOPRO_DETAIL_FAST_COMMIT, 0);
  }
  // Where changes are not recorded, the linker would take a written block for one that was dirty
  // before the start.
  const bool has_changes = (record.size & RAW_BUFFER_EXT4) != 0 && options_.sees_ext4;
  if (!mounted || (writes && !has_changes)) return false;
  threads_.act(thread);
  // No hook sees a replay change a block. It writes all that it has changed before it ends.
  if (writes && thread.innermost(FrameKind::replay, 0) != nullptr) {
    log_.put(IOPRO_EV_CHANGE, record.head.arg, iopro_change{bio.device, bio.sector});
  }
  log_.put(IOPRO_EV_META_PART,
           writes ? record.head.arg : detail_of_block(thread, record.head.arg, bio.sector),
           iopro_meta_part{bio_id, size});
  return true;
}

bool Journals::declare_item(Thread& thread, std::uint32_t bio_id, const raw_range& record) {
  const auto use = static_cast<std::uint32_t>(record.offset);
  const bool has_changes =
      use == IOPRO_USE_WRITE_SUPERBLOCK ? options_.sees_btrfs : options_.sees_xfs;
  if (!has_changes && use > IOPRO_USE_READAHEAD) return false;
  const std::uint64_t number =
      use == IOPRO_USE_WRITE_LOG ? log_buffer_number(record.object) : record.object;
  const iopro_item item{objects_.announce_device(record.device), 0, number, use};
  threads_.act(thread);
  log_.put(IOPRO_EV_ITEM_PART, record.head.arg,
           iopro_item_part{bio_id, static_cast<std::uint32_t>(record.size), item});
  return true;
}

}  // namespace iopro::bpf
