#include "profiler-core/link/cache/dirty_data.h"

namespace iopro::link {

bool DirtyData::InodeState::empty() const {
  return dirty.empty() && unseen.empty() && unconverted.empty() && overwritten.empty();
}

DirtyData::InodeState* DirtyData::state_of(InodeKey inode) {
  if (const auto found = states_.find(inode); found != states_.end()) return found->second.get();
  Inode* known = files_.find(inode);
  if (known == nullptr) return nullptr;
  InodeState& state = *(states_[inode] = std::make_unique<InodeState>());
  state.block_size = Bytes{1} << known->block_bits;
  state.unseen.put({0, std::exchange(known->unseen_dirty_end, 0)}, {});
  return &state;
}

void DirtyData::erase_if_empty(InodeKey inode, const InodeState& state) {
  if (state.empty()) states_.erase(inode);
}

void DirtyData::add_dirty_bytes(Bytes by) {
  dirty_bytes_ += by;
  ++changes_;
  if (by != 0 && (context_.wants & kWantDirtyLevels) != 0) {
    context_.sink.dirty_level(context_.now, dirty_bytes_);
  }
}

void DirtyData::write(InodeKey inode, Bytes offset, std::span<const Slice> slices) {
  InodeState* state = state_of(inode);
  if (state == nullptr) return;
  Bytes added = 0;
  for (const Slice& slice : slices) {
    const Range range = Range::of(offset, slice.bytes);
    state->dirty.take(range, [&](Range part, const Writer& old, bool whole) {
      added -= part.size();
      if (!whole || old.charge.call == CallId::none || old.charge.call == slice.charge.call) return;
      OverwriteList& list = state->overwritten[part.widened(state->block_size).from];
      list = overwrites_.add(list, old.charge, old.shift ? part.from + *old.shift : kNone);
    });
    Writer writer{slice.charge};
    if (slice.file_offset != kNone) writer.shift = slice.file_offset - offset;
    state->dirty.put(range, writer);
    added += range.size();
    offset = range.to;
  }
  add_dirty_bytes(added);
}

void DirtyData::drop(InodeKey inode, Range range, CallId by) {
  if (files_.is_nameless_and_idle(inode)) return;
  InodeState* state = state_of(inode);
  if (state == nullptr) return;
  // Blocks that the range only cuts into stay dirty.
  const Range blocks{Range{0, range.from}.widened(state->block_size).to,
                     range.to & -state->block_size};
  Bytes dropped = 0;
  taken_.clear();
  state->dirty.take(range, [&](Range part, const Writer& writer, bool) {
    if (by != CallId::none && writer.charge.call == by && !part.overlaps(blocks)) {
      taken_.push_back({part, writer});
    } else {
      dropped += part.size();
    }
  });
  for (const auto& [part, writer] : taken_) state->dirty.put(part, writer);
  if (!blocks.empty()) {
    state->unseen.erase(blocks);
    state->unconverted.erase(blocks);
    state->overwritten.erase(state->overwritten.lower_bound(blocks.from),
                             state->overwritten.lower_bound(blocks.to));
  }
  context_.counters.bytes_dropped_dirty += dropped;
  add_dirty_bytes(-dropped);
  erase_if_empty(inode, *state);
}

bool DirtyData::has_unseen(const InodeState& state, Range range) {
  bool found = false;
  state.unseen.visit(range, [&](Range, std::monostate) { found = true; });
  return found;
}

Charge DirtyData::unattributed_charge(InodeKey inode, bool unseen) {
  return {.target = files_.target(inode),
          .io_class = IoClass::data,
          .via = unseen ? context_.via_of_unseen_change() : Via::unknown};
}

bool DirtyData::find_writers(Range within) {
  writers_.clear();
  auto at = std::ranges::upper_bound(taken_, within.from, {},
                                     [](const Written& each) { return each.range.to; });
  for (; at != taken_.end() && at->range.from < within.to; ++at) {
    writers_.push_back(at->writer.charge);
  }
  keep_distinct(writers_);
  return !writers_.empty();
}

// Padding goes to the disk although no call wrote it: it is the rest of a block or page. The
// writers of that block, or else of that page, share it.
void DirtyData::charge_padding(InodeKey inode, const InodeState& state, Range padding, Slices& to) {
  const Bytes page = std::max(context_.page_size, state.block_size);
  while (!padding.empty()) {
    const Range first_byte{padding.from, padding.from + 1};
    const Range block = first_byte.widened(state.block_size);
    const bool unseen = has_unseen(state, block);
    // After a gap, the rest of a block may have been written by a call that the log lacks.
    const bool shared =
        !(unseen && context_.misses_changes()) &&
        (find_writers(block) || (!unseen && find_writers(first_byte.widened(page))));
    Range part = padding & block;
    if (shared) {
      const auto count = static_cast<Bytes>(writers_.size());
      for (Bytes i = 0; i < count; ++i) {
        const Bytes from = part.from + part.size() * i / count;
        const Bytes share = part.from + part.size() * (i + 1) / count - from;
        const Charge& charge = writers_[(turn_ + i) % writers_.size()];
        const bool own_file = charge.target.file == files_.target(inode).file;
        if (share > 0) append(to, {charge, share, own_file ? from : kNone});
      }
      ++turn_;
    } else {
      // Up to the padding's last page there are no writers, so go there in one step.
      Range alike{part.from, std::max(part.to, padding.to & -page)};
      bool first = true;
      state.unseen.visit(alike, [&](Range old, std::monostate) {
        if (std::exchange(first, false)) alike.to = unseen ? old.to : old.from;
      });
      part.to = std::max(part.to, alike.to);
      append(to, {unattributed_charge(inode, unseen), part.size(), part.from});
    }
    padding.from = part.to;
  }
}

void DirtyData::write_back(InodeKey inode, Range range, Slices& to) {
  InodeState* state = state_of(inode);
  if (state == nullptr) {
    append(to, {unattributed_charge(inode, false), range.size(), range.from});
    return;
  }
  Bytes cleaned = 0;
  taken_.clear();
  state->dirty.take(range, [&](Range part, const Writer& writer, bool) {
    taken_.push_back({part, writer});
    cleaned += part.size();
  });
  auto overwritten = state->overwritten.lower_bound(range.from);
  Bytes at = range.from;
  for (const auto& [part, writer] : taken_) {
    charge_padding(inode, *state, {at, part.from}, to);
    while (overwritten != state->overwritten.end() && overwritten->first < part.to) {
      to.push_back({.overwritten = overwritten->second});
      overwritten = state->overwritten.erase(overwritten);
    }
    append(to, {writer.charge, part.size(), writer.shift ? part.from + *writer.shift : kNone});
    at = part.to;
  }
  charge_padding(inode, *state, {at, range.to}, to);
  state->unseen.erase(range);
  add_dirty_bytes(-cleaned);
  erase_if_empty(inode, *state);
}

std::vector<Charge> DirtyData::allocate(InodeKey inode, Range range, bool unwritten) {
  std::vector<Charge> owners;
  InodeState* state = state_of(inode);
  if (state == nullptr) return {unattributed_charge(inode, false)};
  if (unwritten) state->unconverted.erase(range);
  const auto own = [&](Range part, const Charge& charge) {
    owners.push_back(charge);
    if (unwritten) state->unconverted.put(part, charge);
  };
  state->dirty.visit(range, [&](Range part, const Writer& writer) { own(part, writer.charge); });
  if (owners.empty()) own(range, unattributed_charge(inode, has_unseen(*state, range)));
  keep_distinct(owners);
  erase_if_empty(inode, *state);
  return owners;
}

std::vector<Charge> DirtyData::convert(InodeKey inode, Range range) {
  std::vector<Charge> owners;
  if (InodeState* state = state_of(inode)) {
    state->unconverted.take(range.widened(state->block_size),
                            [&](Range, const Charge& charge, bool) { owners.push_back(charge); });
    erase_if_empty(inode, *state);
  }
  // The blocks were allocated before the log began, or an earlier conversion took their writers.
  if (owners.empty()) owners.push_back(unattributed_charge(inode, false));
  keep_distinct(owners);
  return owners;
}

void DirtyData::expect_conversion(InodeKey inode, Bytes offset, std::span<const Slice> slices) {
  InodeState* state = state_of(inode);
  if (state == nullptr) return;
  state->unconverted.erase(Range::of(offset, total_bytes(slices)));
  for (const Slice& slice : slices) {
    const Range range = Range::of(offset, slice.bytes);
    state->unconverted.put(range, slice.charge);
    offset = range.to;
  }
  erase_if_empty(inode, *state);
}

std::vector<Charge> DirtyData::repack(InodeKey inode, Range range) {
  std::vector<Charge> owners = allocate(inode, range, false);
  Slices unused;
  write_back(inode, range, unused);
  return owners;
}

bool DirtyData::has_writers(InodeKey inode, Range range) const {
  const auto state = states_.find(inode);
  bool found = false;
  if (state != states_.end()) {
    state->second->dirty.visit(range, [&](Range, const Writer&) { found = true; });
  }
  return found;
}

void DirtyData::forget(InodeKey inode) {
  if (states_.contains(inode)) drop(inode, kAllBytes, CallId::none);
}

void DirtyData::clear() {
  states_.clear();
  add_dirty_bytes(-dirty_bytes_);
}

void DirtyData::keep(SliceMarker& marker) {
  visit([&](const Charge& charge, Bytes) { marker.ids.keep(charge); });
  for (const auto& [inode, state] : states_) {
    state->unconverted.visit(kAllBytes,
                             [&](Range, const Charge& charge) { marker.ids.keep(charge); });
    for (auto& [block, list] : state->overwritten) marker.keep(list);
  }
}

}  // namespace iopro::link
