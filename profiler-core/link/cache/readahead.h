// Holds each readahead back until it is known how much of it was read.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/base/range_map.h"

namespace iopro::link {

class Readahead {
 public:
  explicit Readahead(Context& context) : context_(context) {}

  void add(Key inode, const CacheOp& row);
  void used(Key inode, Range range) {
    if (!unread_.empty()) settle(inode, range, true);
  }
  // The pages are gone: truncated, or being read from the disk again.
  void wasted(Key inode, Range range) { settle(inode, range, false); }
  void clear();

 private:
  struct Open {
    CacheOp row;
    Key inode = 0;
    Bytes unread = 0;
  };

  void settle(Key inode, Range range, bool was_used);
  void give_up_oldest();

  Context& context_;
  absl::btree_map<OpId, Open> open_;
  absl::flat_hash_map<Key, RangeMap<OpId>> unread_;
};

}  // namespace iopro::link
