#include "profiler-core/sources/bpf/convert/page_cache.h"

#include <sys/stat.h>

#include <algorithm>

namespace iopro::bpf {
namespace {

// Truncating a file and punching a hole zero the parts of the blocks that they cut into.
Frame* cutting_operation(Thread& thread, Address inode) {
  Frame* operation = thread.operation();
  const bool cuts = operation != nullptr && operation->subject.inode == inode &&
                    (operation->arg == IOPRO_OP_TRUNCATE || operation->arg == IOPRO_OP_FALLOCATE);
  return cuts ? operation : nullptr;
}

std::uint64_t rest_of_block(const Inode& inode, std::uint64_t offset) {
  return -offset % inode.block_size();
}

}  // namespace

void PageCache::begin_write(Thread& thread) { writers_[thread.top()->subject.inode] = thread.tid; }

void PageCache::end_write(Thread& thread, std::int64_t copied) {
  Frame& write = *thread.top();
  if (copied > 0) advance(thread, write, write.offset + copied);
  writers_.erase(write.subject.inode);
}

void PageCache::lose_write(Thread& thread, const Frame& write) {
  threads_.begin_work(thread, IOPRO_LAYER_CACHE, IOPRO_WORK_CALL, 0, {});
  dirty(thread, IOPRO_DIRTY_COPY, write.subject.inode, write.offset + write.done,
        write.size - write.done);
  threads_.pop(thread);
}

void PageCache::catch_up(Address inode, std::uint64_t progress) {
  const auto writer = progress == 0 ? writers_.end() : writers_.find(inode);
  Thread* thread = writer == writers_.end() ? nullptr : threads_.find(writer->second);
  if (thread == nullptr) return;
  Frame* write = thread->innermost([&](const Frame& frame) {
    return frame.kind == FrameKind::cache_write && frame.subject.inode == inode;
  });
  if (write != nullptr) advance(*thread, *write, progress);
}

void PageCache::advance(Thread& thread, Frame& write, std::uint64_t progress) {
  const std::uint64_t from = write.offset + write.done;
  const std::uint64_t to = std::min(progress, write.offset + write.size);
  if (to <= from) return;
  write.done += to - from;
  dirty(thread, IOPRO_DIRTY_COPY, write.subject.inode, from, to - from);
}

void PageCache::dirty(Thread& thread, iopro_dirty how, Address inode, std::uint64_t offset,
                      std::uint64_t size) {
  Inode* known = objects_.find_inode(inode);
  if (known == nullptr || known->file_system == FileSystem::stacked || size == 0 ||
      !options_.logs(IOPRO_LAYER_CACHE)) {
    return;
  }
  const std::uint32_t id = objects_.inode_id(inode);
  threads_.act(thread);
  log_.put(IOPRO_EV_DIRTY, how, iopro_range{id, offset, size});
  // For when it is announced again, to a reader that has not seen this.
  known->flags |= IOPRO_INODE_DIRTY;
  if (how == IOPRO_DIRTY_COPY) {
    known->facts.size = std::max(std::uint64_t{known->facts.size}, offset + size);
  }
}

void PageCache::dirtied(Thread& thread, const raw_range& record) {
  const Inode* inode = objects_.find_inode(record.object);
  if (inode == nullptr) return;
  const bool by_copy = (record.head.arg & RAW_DIRTIED_BY_COPY) != 0;
  // Btrfs moves data by dirtying it.
  if (thread.top() != nullptr && thread.top()->is(FrameKind::work, IOPRO_WORK_UPKEEP)) {
    return dirty(thread, IOPRO_DIRTY_REWRITE, record.object, record.offset, record.size);
  }
  // Writeback dirties a folio again when it cannot write it yet, which changes no owner.
  if (!by_copy && (thread.is_kernel() ||
                   thread.innermost(FrameKind::fs_operation, IOPRO_OP_WRITEPAGES) != nullptr)) {
    return;
  }
  if ((record.head.arg & RAW_DIRTIED_UNDER_WRITEBACK) != 0) {
    catch_up(record.object, by_copy ? record.offset : record.progress);
  }
  // A write and a fault say more exactly what they dirty.
  if (by_copy || !S_ISREG(inode->facts.mode) ||
      thread.innermost(FrameKind::fault, RAW_FAULT_MAKE_WRITABLE) != nullptr) {
    return;
  }
  if (const Frame* cut = cutting_operation(thread, record.object);
      cut != nullptr && cut->offset - record.offset < record.size &&
      rest_of_block(*inode, cut->offset) > 0) {
    return dirty(thread, IOPRO_DIRTY_OTHER, record.object, cut->offset,
                 rest_of_block(*inode, cut->offset));
  }
  // Which part of a large folio has changed is not known. Mostly, it is the end of the file.
  if (record.size <= options_.page_size) {
    dirty(thread, IOPRO_DIRTY_REWRITE, record.object, record.offset, record.size);
  }
}

void PageCache::drop(Thread& thread, const raw_range& record) {
  const Inode* inode = objects_.find_inode(record.object);
  // The log says nothing of an inode that it has not seen.
  if (inode == nullptr || inode->announced == 0 || !options_.logs(IOPRO_LAYER_CACHE)) return;
  const std::uint32_t id = objects_.inode_id(record.object);
  threads_.act(thread);
  log_.put(IOPRO_EV_DROP, 0, iopro_range{id, record.offset, record.size});

  // Zeroing a folio that is dirty already leaves no record of its own.
  if (cutting_operation(thread, record.object) == nullptr) return;
  if ((record.head.arg & RAW_DROP_DIRTY_START) != 0) {
    dirty(thread, IOPRO_DIRTY_OTHER, record.object, record.offset,
          std::min<std::uint64_t>(rest_of_block(*inode, record.offset), record.size));
  }
  if ((record.head.arg & RAW_DROP_DIRTY_END) != 0) {
    const std::uint64_t end = record.offset + record.size;
    const std::uint64_t size = std::min<std::uint64_t>(end % inode->block_size(), record.size);
    dirty(thread, IOPRO_DIRTY_OTHER, record.object, end - size, size);
  }
}

void PageCache::refault(Thread& thread, const raw_range& record) {
  const iopro_enter event{{.inode = objects_.inode_id(record.object)}, record.offset, record.size};
  if (event.subject.inode == 0) return;
  threads_.push(thread, {.kind = FrameKind::cache_fill});
  threads_.open(thread, IOPRO_LAYER_CACHE, IOPRO_EV_CACHE, IOPRO_CACHE_REFAULT, event);
  threads_.pop(thread);
}

}  // namespace iopro::bpf
