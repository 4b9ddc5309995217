// Describes a run of bytes, such as a bio's, as slices that lie end to end and each have one
// Charge. A block that several calls share has one slice for each share, so a split or a clone of a
// bio only has to take a range of its slices.
#pragma once

#include <span>
#include <vector>

#include "profiler-core/link/base/context.h"

namespace iopro::link {

// The head of a list in Overwrites.
enum class OverwriteList : std::int64_t { none };

struct Slice {
  Charge charge;
  Bytes bytes = 0;  // 0 links the call without charging it, as a flush does
  Bytes file_offset = kNone;
  OverwriteList overwritten{};  // if set, the slice stands for these calls, with 0 bytes each
};

using Slices = std::vector<Slice>;

// What some bytes hold, and why they are transferred: the half of a Charge that does not say who.
struct Purpose {
  IoClass io_class = IoClass::other;
  Detail detail{};
  Via via = Via::direct;
  CommitId commit{};
};

// Returns the owner's charge for `purpose`. If no program asked for the work (`kernel`, `gc`,
// `unknown` and so on), the charge keeps that `via`.
Charge with_purpose(Charge owner, const Purpose& purpose);

// Appends a slice, or merges it into the last one if it continues that.
void append(Slices& to, const Slice& slice);

// Appends the bytes `range` of `from`. Bytes past the end of `from` have no owner.
void append_range(Slices& to, std::span<const Slice> from, Range range);

// Shares `bytes` equally among `owners`, in whole bytes. With 0 bytes, it links each owner. The
// caller keeps `turn`, so that the remainder goes to different owners in each block.
void append_shares(Slices& to, std::span<const Charge> owners, const Purpose& purpose, Bytes bytes,
                   std::size_t& turn);

// Appends one owner's share.
void append_share(Slices& to, const Charge& owner, const Purpose& purpose, Bytes bytes);

// Appends a slice of 0 bytes for each owner of `from`, for a flush that serves those bytes.
void append_flush_links(Slices& to, std::span<const Slice> from);

// Returns each owner of the slices once, without those whose bytes were overwritten.
std::vector<Charge> owners_of(std::span<const Slice> slices);

Bytes total_bytes(std::span<const Slice> slices);

}  // namespace iopro::link
