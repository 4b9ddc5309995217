#include "profiler-core/link/cache/page_cache.h"

namespace iopro::link {

// Whether an earlier event, or the fault that is under way, tells who dirtied the range.
bool PageCache::has_exact_writer(const Frame* operation, const DirtyEvent& event) const {
  return dirty_.has_writers(event.inode, event.range) ||
         (operation != nullptr && operation->is_fs(IOPRO_OP_MKWRITE) &&
          operation->inode == event.inode && operation->range().overlaps(event.range));
}

void PageCache::dirty(Thread& thread, const DirtyEvent& event) {
  const auto [reason, inode, range] = event;
  if (range.empty()) return;
  const Frame* operation = thread.operation();
  if (reason == DirtyReason::rewrite && has_exact_writer(operation, event)) return;
  const bool own_file = operation != nullptr && operation->inode == inode;
  const Target file = own_file ? operation->target : files_.target(inode);
  const Via via = reason == DirtyReason::fault ? Via::mmap : Via::writeback;
  slices_.clear();
  attribution_.charge_file_range(thread, file, range, via, slices_);
  dirty_.write(inode, range.from, slices_);
  if (reason == DirtyReason::copy) files_.extend(file.file, range.to);
  cache_ops_.dirtied(thread, inode, file, range);
}

void PageCache::drop(const Thread& thread, const DropEvent& event) {
  readahead_.wasted(event.inode, event.range);
  dirty_.drop(event.inode, event.range, thread.call_id());
}

}  // namespace iopro::link
