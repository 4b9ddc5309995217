#include "profiler-core/link/cache/readahead.h"

namespace iopro::link {
namespace {

// At the usual 128 KiB each, 32 GiB of pages that nobody has read yet.
constexpr std::size_t kMostOpen = std::size_t{1} << 18;

}  // namespace

void Readahead::add(Key inode, const CacheOp& row) {
  const Range range{row.offset, row.offset + row.size};
  wasted(inode, range);
  if (open_.size() == kMostOpen) give_up_oldest();
  open_.emplace(row.id, Open{row, inode, row.size}).first->second.row.used = 0;
  unread_[inode].put(range, row.id);
}

void Readahead::settle(Key inode, Range range, bool was_used) {
  const auto file = unread_.find(inode);
  if (file == unread_.end()) return;
  file->second.take(range, [&](Range part, OpId id, bool) {
    const auto at = open_.find(id);
    Open& open = at->second;
    if (was_used) open.row.used += part.size();
    open.unread -= part.size();
    if (open.unread > 0) return;
    context_.sink.cache_op(open.row);
    open_.erase(at);
  });
  if (file->second.empty()) unread_.erase(file);
}

void Readahead::give_up_oldest() {
  const Open oldest = open_.begin()->second;
  std::vector<Range> parts;
  unread_[oldest.inode].visit({oldest.row.offset, oldest.row.offset + oldest.row.size},
                              [&](Range part, OpId id) {
                                if (id == oldest.row.id) parts.push_back(part);
                              });
  for (const Range part : parts) wasted(oldest.inode, part);
}

void Readahead::clear() {
  for (const auto& [id, open] : open_) context_.sink.cache_op(open.row);
  open_.clear();
  unread_.clear();
}

}  // namespace iopro::link
