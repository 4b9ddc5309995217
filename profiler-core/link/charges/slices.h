// A bio's bytes, laid end to end as pieces that each have one Charge. A shared block is cut into
// one piece for each share, so that splits and clones only ever have to slice.
#pragma once

#include <span>
#include <vector>

#include "profiler-core/link/base/context.h"

namespace iopro::link {

// The head of a list in Overwrites.
enum class Overwritten : std::int64_t { none };

struct Piece {
  Charge charge;
  Bytes bytes = 0;
  Bytes file_offset = kNone;
  Overwritten overwritten{};  // if set, the piece stands for these calls, with 0 bytes each
};

using Pieces = std::vector<Piece>;

// Joins the last piece where it continues that.
void append(Pieces& to, const Piece& piece);

// Appends the bytes `range` of `from`. Any that it lacks are unknown.
void append_slice(Pieces& to, std::span<const Piece> from, Range range);

Bytes total(std::span<const Piece> pieces);

// What a piece holds, and why it is being transferred.
struct Ground {
  IoClass io_class = IoClass::other;
  Detail detail{};
  Via via = Via::direct;
  CommitId commit{};
};

// Work that no program asked for keeps its own `via` wherever it leads.
Charge on_ground(Charge charge, const Ground& ground);

// Shares `bytes` equally in whole bytes. `turn` moves the odd ones on from one block to the next.
void append_shares(Pieces& to, std::span<const Charge> owners, const Ground& ground, Bytes bytes,
                   Bytes file_offset, std::size_t& turn);

// Orders by call, and keeps one charge for each.
void keep_distinct(std::vector<Charge>& charges);

// A number that looks random, and is the same in every run.
std::size_t scrambled(std::uint64_t number);

// Who is behind an event. `source` is equal for two events that have the same owners.
struct Owners {
  std::span<const Charge> charges;
  std::int64_t source = 0;
};

// The calls that share a block. A block has fewer bytes than a busy one has calls, so past a
// limit an even sample of them is kept.
class Sharers {
 public:
  void add(const Owners& owners);
  void add(const Sharers& others);
  bool empty() const { return charges_.empty(); }
  // Each once, for append_shares().
  std::span<const Charge> distinct();
  // The same, in an order in which any even sample is fair to each thread and file.
  std::span<const Charge> in_fair_order(std::size_t if_more_than);
  // A piece of 0 bytes for each, as for a flush that serves them.
  enum class Role : std::uint8_t { askers, bystanders };
  void append_links(Pieces& to, const Ground& ground, Role role);

 private:
  void add(const Charge& charge);
  void settle(std::uint32_t weight = 1);
  void widen_stride(std::uint32_t stride);

  std::vector<Charge> charges_;
  std::int64_t last_source_ = 0;
  // Each of the first `settled_` charges stands for `stride_` calls, which is a power of two.
  std::uint32_t stride_ = 1;
  std::uint32_t settled_ = 0;
  bool grouped_ = false;
};

}  // namespace iopro::link
