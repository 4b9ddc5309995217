// Remembers which call last wrote each dirty byte of each file, from the write until the byte's
// writeback. It also tells who is behind the allocation of blocks for those bytes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>
#include <optional>
#include <variant>

#include "profiler-core/link/base/range_map.h"
#include "profiler-core/link/charges/marker.h"
#include "profiler-core/link/charges/owner_set.h"
#include "profiler-core/link/objects/files.h"

namespace iopro::link {

class DirtyData {
 public:
  DirtyData(Context& context, Files& files, Overwrites& overwrites)
      : context_(context), files_(files), overwrites_(overwrites) {}

  // Records the writers of the bytes from `offset` on.
  void write(InodeKey inode, Bytes offset, std::span<const Slice> slices);
  // Called for a truncation or a hole. The call `by` keeps the parts of blocks that it zeroed.
  void drop(InodeKey inode, Range range, CallId by);
  // Called when the range goes into a bio. Appends its slices, and marks it clean.
  void write_back(InodeKey inode, Range range, Slices& to);
  bool has_writers(InodeKey inode, Range range) const;

  // These three return the writers on whose behalf the work is done. The list is never empty.
  // If the blocks are `unwritten`, the writers are remembered for convert().
  std::vector<Charge> allocate(InodeKey inode, Range range, bool unwritten);
  std::vector<Charge> convert(InodeKey inode, Range range);
  // The range leaves the cache without a bio of its own, so it becomes clean.
  std::vector<Charge> repack(InodeKey inode, Range range);
  // Remembers for convert() the writers of bytes that have already gone into a bio.
  void expect_conversion(InodeKey inode, Bytes offset, std::span<const Slice> slices);

  void forget(InodeKey inode);
  void clear();
  void keep(SliceMarker& marker);
  void list_inodes(std::vector<std::uint32_t>& keys) const {
    for (const auto& [key, state] : states_) keys.push_back(raw(key));
  }
  Bytes dirty_bytes() const { return dirty_bytes_; }
  // How often ranges have become dirty or clean.
  std::int64_t changes() const { return changes_; }
  // Calls `each(charge, bytes)` for every dirty range, in no particular order.
  template <typename Each>
  void visit(Each each) const {
    for (const auto& [inode, state] : states_) {
      state->dirty.visit(
          kAllBytes, [&](Range part, const Writer& writer) { each(writer.charge, part.size()); });
    }
  }
  std::size_t inodes() const { return states_.size(); }

 private:
  struct Writer {
    Charge charge;
    // Add this to an offset in the inode to get the offset in the charged file. The two differ in
    // a loop device's backing file. It is empty where the charged file has no offset.
    std::optional<Bytes> shift;
    bool operator==(const Writer&) const = default;
  };
  struct Written {
    Range range;
    Writer writer;
  };
  struct InodeState {
    RangeMap<Writer> dirty;
    RangeMap<std::monostate> unseen;  // may be dirty from writes that are not in the log
    RangeMap<Charge> unconverted;
    absl::btree_map<Bytes, OverwriteList> overwritten;  // by the offset of the block
    Bytes block_size = 0;
    bool empty() const;
  };

  // Returns null if the inode was never announced.
  InodeState* state_of(InodeKey inode);
  void erase_if_empty(InodeKey inode, const InodeState& state);
  void add_dirty_bytes(Bytes by);
  static bool has_unseen(const InodeState& state, Range range);
  Charge unattributed_charge(InodeKey inode, bool unseen);
  void charge_padding(InodeKey inode, const InodeState& state, Range padding, Slices& to);
  bool find_writers(Range within);

  Context& context_;
  Files& files_;
  Overwrites& overwrites_;
  absl::flat_hash_map<InodeKey, std::unique_ptr<InodeState>> states_;
  Bytes dirty_bytes_ = 0;
  std::int64_t changes_ = 0;
  std::size_t turn_ = 0;
  std::vector<Written> taken_;   // what write_back() or drop() has just removed
  std::vector<Charge> writers_;  // the result of find_writers()
};

}  // namespace iopro::link
