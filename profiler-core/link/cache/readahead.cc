#include "profiler-core/link/cache/readahead.h"

namespace iopro::link {
namespace {

// At the usual 128 KiB each, this is 32 GiB of pages that nobody has read yet.
constexpr std::size_t kMaxWindows = std::size_t{1} << 18;

}  // namespace

void Readahead::add(InodeKey inode, const CacheOp& row) {
  const Range range{row.offset, row.offset + row.size};
  wasted(inode, range);
  if (windows_.size() == kMaxWindows) give_up_oldest();
  windows_.emplace(row.id, Window{row, inode, row.size}).first->second.row.used = 0;
  unread_[inode].put(range, row.id);
}

void Readahead::resolve(InodeKey inode, Range range, bool was_used) {
  const auto file = unread_.find(inode);
  if (file == unread_.end()) return;
  file->second.take(range, [&](Range part, OpId id, bool) {
    const auto at = windows_.find(id);
    Window& window = at->second;
    if (was_used) window.row.used += part.size();
    window.unread -= part.size();
    if (window.unread > 0) return;
    context_.sink.cache_op(window.row);
    windows_.erase(at);
  });
  if (file->second.empty()) unread_.erase(file);
}

void Readahead::give_up_oldest() {
  const Window oldest = windows_.begin()->second;
  std::vector<Range> parts;
  unread_[oldest.inode].visit({oldest.row.offset, oldest.row.offset + oldest.row.size},
                              [&](Range part, OpId id) {
                                if (id == oldest.row.id) parts.push_back(part);
                              });
  for (const Range part : parts) wasted(oldest.inode, part);
}

void Readahead::clear() {
  for (const auto& [id, window] : windows_) context_.sink.cache_op(window.row);
  windows_.clear();
  unread_.clear();
}

}  // namespace iopro::link
