#include "profiler-core/link/charges/slices.h"

#include "profiler-core/link/charges/owner_set.h"

namespace iopro::link {
namespace {

Bytes advanced(Bytes file_offset, Bytes by) {
  return file_offset == kNone ? kNone : file_offset + by;
}

void set_purpose(Charge& charge, const Purpose& purpose) {
  charge.io_class = purpose.io_class;
  charge.detail = purpose.detail;
  charge.commit = purpose.commit;
  if (charge.via < Via::kernel) charge.via = purpose.via;
}

void merge_last_two(Slices& slices) {
  if (slices.size() < 2) return;
  const Slice& last = slices.back();
  Slice& before = slices[slices.size() - 2];
  if (before.charge == last.charge && before.overwritten == OverwriteList::none &&
      last.overwritten == OverwriteList::none &&
      advanced(before.file_offset, before.bytes) == last.file_offset) {
    before.bytes += last.bytes;
    slices.pop_back();
  }
}

// The slice is built in place: copying a charge right after setting its fields stalls the CPU.
[[gnu::always_inline]] inline void emplace_share(Slices& to, const Charge& owner,
                                                 const Purpose& purpose, Bytes bytes) {
  Slice& slice = to.emplace_back();
  slice = {owner, bytes};
  set_purpose(slice.charge, purpose);
  merge_last_two(to);
}

}  // namespace

void append_share(Slices& to, const Charge& owner, const Purpose& purpose, Bytes bytes) {
  emplace_share(to, owner, purpose, bytes);
}

void append(Slices& to, const Slice& slice) {
  to.push_back(slice);
  merge_last_two(to);
}

void append_range(Slices& to, std::span<const Slice> from, Range range) {
  Bytes at = 0;
  Bytes found = 0;
  for (const Slice& slice : from) {
    if (at >= range.to) break;
    const Range part = Range{at, at + slice.bytes} & range;
    if (!part.empty()) {
      append(to, {slice.charge, part.size(), advanced(slice.file_offset, part.from - at)});
      found += part.size();
    } else if (slice.bytes == 0 && at >= range.from) {
      to.push_back(slice);
    }
    at += slice.bytes;
  }
  if (found < range.size()) append(to, {.bytes = range.size() - found});
}

Bytes total_bytes(std::span<const Slice> slices) {
  Bytes sum = 0;
  for (const Slice& slice : slices) sum += slice.bytes;
  return sum;
}

Charge with_purpose(Charge owner, const Purpose& purpose) {
  set_purpose(owner, purpose);
  return owner;
}

void append_shares(Slices& to, std::span<const Charge> owners, const Purpose& purpose, Bytes bytes,
                   std::size_t& turn) {
  if (owners.empty()) {
    append_share(to, {}, purpose, bytes);
    return;
  }
  const auto count = static_cast<Bytes>(owners.size());
  const Bytes even = bytes / count;
  const Bytes remainder = bytes % count;
  // The remainder goes to owners at even distances, as in Bresenham's line algorithm, so that each
  // thread and file gets its part of it.
  Bytes error = static_cast<Bytes>(turn++ % owners.size()) * remainder % count;
  for (const Charge& owner : owners) {
    error += remainder;
    const bool gets_extra = error >= count;
    if (gets_extra) error -= count;
    const Bytes share = even + (gets_extra ? 1 : 0);
    if (share > 0 || bytes == 0) emplace_share(to, owner, purpose, share);
  }
}

std::vector<Charge> owners_of(std::span<const Slice> slices) {
  std::vector<Charge> owners;
  owners.reserve(slices.size());
  for (const Slice& slice : slices) {
    if (slice.overwritten == OverwriteList::none) owners.push_back(slice.charge);
  }
  keep_distinct(owners);
  return owners;
}

void append_flush_links(Slices& to, std::span<const Slice> from) {
  for (const Charge& owner : owners_of(from)) to.push_back({owner});
}

}  // namespace iopro::link
