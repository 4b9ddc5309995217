// Holds back the row of each readahead until it is known how many of its bytes were read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/base/context.h"
#include "profiler-core/link/base/range_map.h"

namespace iopro::link {

class Readahead {
 public:
  explicit Readahead(Context& context) : context_(context) {}

  void add(InodeKey inode, const CacheOp& row);
  // Called when a call reads or maps these pages.
  void used(InodeKey inode, Range range) {
    if (!unread_.empty()) resolve(inode, range, true);
  }
  // Called when these pages turn out to be gone: truncated, evicted, or read from the disk again.
  void wasted(InodeKey inode, Range range) { resolve(inode, range, false); }
  // Writes the rows that are still held back.
  void clear();
  void keep(IdsInUse& ids) const {
    for (const auto& [id, window] : windows_) ids.keep(window.row.actor, window.row.target);
  }

 private:
  struct Window {
    CacheOp row;
    InodeKey inode{};
    Bytes unread = 0;
  };

  void resolve(InodeKey inode, Range range, bool was_used);
  void give_up_oldest();

  Context& context_;
  absl::btree_map<OpId, Window> windows_;
  absl::flat_hash_map<InodeKey, RangeMap<OpId>> unread_;
};

}  // namespace iopro::link
