#include "profiler-core/link/block/stripes.h"

namespace iopro::link {

void Stripes::describe(const StripeEvent& event) {
  blocks_[event.bio] = {event};
  if (blocks_.size() > kMaxInFlight) refuse_too_many("bios");
}

void Stripes::link(const BioLinkEvent& event) {
  const auto block = blocks_.find(event.child);
  if (block == blocks_.end()) {
    ++context_.counters.events_without_start;
    return;
  }
  const BioRef& parent = bios_.find(event.parent);
  auto& links = block->second.links;
  links.push_back({parent && parent->submitted() ? parent : BioRef{}, event.clone_sector,
                   event.kind == BioLinkEvent::Kind::stripe_missing});
}

// Makes the wanted links' bios its parents, and puts their bytes in `causes_`.
template <typename Wanted>
bool Stripes::gather(const Block& block, LiveBio& bio, LinkKind kind, Wanted wanted) {
  causes_.clear();
  bool any = false;
  for (const Link& link : block.links) {
    if (!wanted(link)) continue;
    any = true;
    UpperBytes::of(link.bio, link.sector, bio.row.extent.size).append_slices(causes_);
    if (link.bio) bios_.adopt(bio, link.bio, kind);
  }
  return any;
}

template <typename Wanted>
bool Stripes::share(const Block& block, LiveBio& bio, iopro_detail detail, Wanted wanted) {
  if (!gather(block, bio, LinkKind::extra, wanted)) return false;
  append_extra(bio.slices, causes_, static_cast<Detail>(detail), bio.row.extent.size);
  return true;
}

// The bytes that bios want to read from this very block, or write to it, keep their owners. md
// moves whole blocks, and those owners share the rest.
bool Stripes::carry_own_bytes(const Block& block, LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  const bool reads = extent.type == IoType::read;
  const auto is_own = [&](const Link& link) {
    // Of a bio that is not in the log, it is not even known whether it reads or writes.
    return link.sector == block.stripe.sector &&
           (!link.bio || (link.bio->row.extent.type == IoType::read) == reads);
  };
  if (block.stripe.is_parity || !gather(block, bio, LinkKind::clone, is_own)) return false;

  Bytes filled = 0;
  const auto pad_to = [&](Bytes end) {
    if (end <= filled) return;
    append_extra(bio.slices, causes_, Detail{IOPRO_DETAIL_STRIPE_PADDING}, end - filled);
    filled = end;
  };
  // md keeps a block's bios in the order of their sectors.
  for (const Link& link : block.links) {
    if (!link.bio || !is_own(link)) continue;
    const UpperBytes own = UpperBytes::of(link.bio, link.sector, extent.size);
    if (own.range.empty()) continue;
    const Bytes shift = link.bio->row.extent.lba - link.sector;
    pad_to(own.range.from + shift);
    const Range fresh{filled - shift, own.range.to};
    if (fresh.empty()) continue;
    append_range(bio.slices, link.bio->slices, fresh);
    filled += fresh.size();
  }
  pad_to(extent.size);
  return true;
}

bool Stripes::charge(BioKey key, LiveBio& bio) {
  if (blocks_.empty()) return false;
  const auto found = blocks_.extract(key);
  if (found.empty()) return false;
  const Block& block = found.mapped();
  if (carry_own_bytes(block, bio)) return true;

  const bool reads = bio.row.extent.type == IoType::read;
  const auto writes = [](const Link& link) {
    return !link.bio || link.bio->row.extent.type != IoType::read;
  };
  if (!reads && block.stripe.is_parity && share(block, bio, IOPRO_DETAIL_PARITY, writes)) {
    return true;
  }
  // A sync reads the whole stripe, whoever else needs it.
  if (block.stripe.sync != Detail::none) {
    charge_to_kernel(bio, block.stripe.sync);
  } else if (reads) {
    // To make up a missing member's block also takes the whole stripe.
    const auto lost = [&](const Link& link) { return link.member_is_missing; };
    if (!share(block, bio, IOPRO_DETAIL_RECONSTRUCTION, lost)) {
      share(block, bio, IOPRO_DETAIL_READ_MODIFY_WRITE, writes);
    }
  }
  return true;
}

}  // namespace iopro::link
