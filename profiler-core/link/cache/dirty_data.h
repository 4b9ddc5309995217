// Who last wrote each dirty byte of each file, from the write until its writeback.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory>
#include <optional>
#include <variant>

#include "profiler-core/link/base/range_map.h"
#include "profiler-core/link/charges/overwrites.h"
#include "profiler-core/link/objects/files.h"

namespace iopro::link {

class DirtyData {
 public:
  DirtyData(Context& context, Files& files, Overwrites& overwrites)
      : context_(context), files_(files), overwrites_(overwrites) {}

  // `pieces` cover the bytes from `offset` on.
  void write(Key inode, Bytes offset, std::span<const Piece> pieces);
  // The call that truncates keeps the tail that it zeroed.
  void drop(Key inode, Range range, CallId by);
  // The range goes into a bio: appends its pieces, and forgets it.
  void write_back(Key inode, Range range, Pieces& to);

  // Who is behind the giving of blocks to `range`. With `until_converted`, they are kept.
  std::vector<Charge> allocate(Key inode, Range range, bool until_converted);
  std::vector<Charge> convert(Key inode, Range range);
  // Keeps the writers of what has been written back from `offset` on, for convert().
  void keep_writers(Key inode, Bytes offset, std::span<const Piece> pieces);
  // The range goes on inside something else, such as its inode. Returns its writers.
  std::vector<Charge> repack(Key inode, Range range);
  bool has_writers(Key inode, Range range) const;

  void forget(Key inode);
  void clear();
  Bytes level() const { return level_; }

 private:
  struct Writer {
    Charge charge;
    // To the offset in the charged file, which differs beneath a loop device.
    std::optional<Bytes> shift;
    bool operator==(const Writer&) const = default;
  };
  struct Written {
    Range range;
    Writer writer;
  };
  struct State {
    RangeMap<Writer> dirty;
    RangeMap<std::monostate> unseen;
    RangeMap<Charge> unconverted;
    absl::btree_map<Bytes, Overwritten> overwritten;  // by block
    Bytes block = 0;
    bool empty() const;
  };

  State* open(Key inode);
  void close(Key inode, const State& state);
  void change_level(Bytes by);
  static bool has_unseen(const State& state, Range range);
  Charge stranger(Key inode, bool unseen);
  void fill_hole(Key inode, const State& state, Range hole, Pieces& to);
  bool find_writers(Range within);

  Context& context_;
  Files& files_;
  Overwrites& overwrites_;
  absl::flat_hash_map<Key, std::unique_ptr<State>> states_;
  Bytes level_ = 0;
  std::size_t turn_ = 0;
  std::vector<Written> taken_;
  std::vector<Charge> writers_;
};

}  // namespace iopro::link
