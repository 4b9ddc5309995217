#include "profiler-core/link/cache/dirty_data.h"

namespace iopro::link {
namespace {

constexpr Range kWholeFile{0, kFarthest};

}  // namespace

bool DirtyData::State::empty() const {
  return dirty.empty() && unseen.empty() && unconverted.empty() && overwritten.empty();
}

DirtyData::State* DirtyData::open(Key inode) {
  if (const auto found = states_.find(inode); found != states_.end()) return found->second.get();
  Inode* facts = files_.find(inode);
  if (facts == nullptr) return nullptr;
  State& state = *(states_[inode] = std::make_unique<State>());
  state.block = Bytes{1} << facts->block_bits;
  state.unseen.put({0, std::exchange(facts->unseen_dirt, 0)}, {});
  return &state;
}

void DirtyData::close(Key inode, const State& state) {
  if (state.empty()) states_.erase(inode);
}

void DirtyData::change_level(Bytes by) {
  level_ += by;
  if (by != 0 && (context_.wants & kWantDirtyLevels) != 0) {
    context_.sink.dirty_level(context_.now, level_);
  }
}

void DirtyData::write(Key inode, Bytes offset, std::span<const Piece> pieces) {
  State* state = open(inode);
  if (state == nullptr) return;
  Bytes added = 0;
  for (const Piece& piece : pieces) {
    const Range range = Range::of(offset, piece.bytes);
    state->dirty.take(range, [&](Range part, const Writer& old, bool whole) {
      added -= part.size();
      if (!whole || old.charge.call == CallId::none || old.charge.call == piece.charge.call) return;
      Overwritten& list = state->overwritten[part.widened(state->block).from];
      list = overwrites_.add(list, old.charge, old.shift ? part.from + *old.shift : kNone);
    });
    Writer writer{piece.charge};
    if (piece.file_offset != kNone) writer.shift = piece.file_offset - offset;
    state->dirty.put(range, writer);
    added += range.size();
    offset = range.to;
  }
  change_level(added);
}

void DirtyData::drop(Key inode, Range range, CallId by) {
  State* state = open(inode);
  if (state == nullptr) return;
  // Blocks that the range only cuts into stay dirty.
  const Range blocks{Range{0, range.from}.widened(state->block).to, range.to & -state->block};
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
  change_level(-dropped);
  close(inode, *state);
}

bool DirtyData::has_unseen(const State& state, Range range) {
  bool found = false;
  state.unseen.visit(range, [&](Range, std::monostate) { found = true; });
  return found;
}

Charge DirtyData::stranger(Key inode, bool unseen) {
  return {.target = files_.target(inode),
          .io_class = IoClass::data,
          .via = unseen ? context_.earlier() : Via::unknown};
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

// Bytes that go to the disk although nobody wrote them: the rest of a block or page.
void DirtyData::fill_hole(Key inode, const State& state, Range hole, Pieces& to) {
  const Bytes page = std::max(context_.page_size, state.block);
  while (!hole.empty()) {
    const Range first_byte{hole.from, hole.from + 1};
    const Range block = first_byte.widened(state.block);
    const bool unseen = has_unseen(state, block);
    // After a gap, the rest of a block may be a lost call's.
    const bool shared =
        !(unseen && context_.misses_changes()) &&
        (find_writers(block) || (!unseen && find_writers(first_byte.widened(page))));
    Range part = hole & block;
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
      // Up to the hole's last page there are no writers, so go there in one step.
      Range alike{part.from, std::max(part.to, hole.to & -page)};
      bool first = true;
      state.unseen.visit(alike, [&](Range old, std::monostate) {
        if (std::exchange(first, false)) alike.to = unseen ? old.to : old.from;
      });
      part.to = std::max(part.to, alike.to);
      append(to, {stranger(inode, unseen), part.size(), part.from});
    }
    hole.from = part.to;
  }
}

void DirtyData::write_back(Key inode, Range range, Pieces& to) {
  State* state = open(inode);
  if (state == nullptr) {
    append(to, {stranger(inode, false), range.size(), range.from});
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
    fill_hole(inode, *state, {at, part.from}, to);
    while (overwritten != state->overwritten.end() && overwritten->first < part.to) {
      to.push_back({.overwritten = overwritten->second});
      overwritten = state->overwritten.erase(overwritten);
    }
    append(to, {writer.charge, part.size(), writer.shift ? part.from + *writer.shift : kNone});
    at = part.to;
  }
  fill_hole(inode, *state, {at, range.to}, to);
  state->unseen.erase(range);
  change_level(-cleaned);
  close(inode, *state);
}

std::vector<Charge> DirtyData::allocate(Key inode, Range range, bool until_converted) {
  std::vector<Charge> owners;
  State* state = open(inode);
  if (state == nullptr) return {stranger(inode, false)};
  if (until_converted) state->unconverted.erase(range);
  const auto own = [&](Range part, const Charge& charge) {
    owners.push_back(charge);
    if (until_converted) state->unconverted.put(part, charge);
  };
  state->dirty.visit(range, [&](Range part, const Writer& writer) { own(part, writer.charge); });
  if (owners.empty()) own(range, stranger(inode, has_unseen(*state, range)));
  keep_distinct(owners);
  close(inode, *state);
  return owners;
}

std::vector<Charge> DirtyData::convert(Key inode, Range range) {
  std::vector<Charge> owners;
  if (State* state = open(inode)) {
    state->unconverted.take(range.widened(state->block),
                            [&](Range, const Charge& charge, bool) { owners.push_back(charge); });
    close(inode, *state);
  }
  // Its blocks were given before the log began, or among the writes of an earlier conversion.
  if (owners.empty()) owners.push_back(stranger(inode, false));
  keep_distinct(owners);
  return owners;
}

void DirtyData::keep_writers(Key inode, Bytes offset, std::span<const Piece> pieces) {
  State* state = open(inode);
  if (state == nullptr) return;
  state->unconverted.erase(Range::of(offset, total(pieces)));
  for (const Piece& piece : pieces) {
    const Range range = Range::of(offset, piece.bytes);
    state->unconverted.put(range, piece.charge);
    offset = range.to;
  }
  close(inode, *state);
}

std::vector<Charge> DirtyData::repack(Key inode, Range range) {
  std::vector<Charge> owners = allocate(inode, range, false);
  Pieces unused;
  write_back(inode, range, unused);
  return owners;
}

bool DirtyData::has_writers(Key inode, Range range) const {
  const auto state = states_.find(inode);
  bool found = false;
  if (state != states_.end()) {
    state->second->dirty.visit(range, [&](Range, const Writer&) { found = true; });
  }
  return found;
}

void DirtyData::forget(Key inode) {
  if (states_.contains(inode)) drop(inode, kWholeFile, CallId::none);
}

void DirtyData::clear() {
  states_.clear();
  change_level(-level_);
}

}  // namespace iopro::link
