#include "profiler-core/link/block/bios.h"

#include "profiler-core/error.h"

namespace iopro::link {
namespace {

// Real stacks are a few devices deep.
constexpr int kDeepestStack = 32;

// The kernel's enum req_op.
IoType type_of(std::uint32_t opf) {
  switch (opf & 0xff) {
    case 0:
      return IoType::read;
    case 1:
    case 7:  // zone append
      return IoType::write;
    case 2:
      return IoType::flush;
    case 3:
      return IoType::discard;
    case 9:
      return IoType::write_zeroes;
    case 34:
    case 35:
      return IoType::passthrough;
    default:
      return IoType::other;
  }
}

}  // namespace

void IoCodes::learn(const iopro_log_header& header) {
  std::ranges::copy(header.op_flags, masks_.begin());
}

Extent IoCodes::extent(std::uint32_t opf, DeviceId disk, Sector lba, Bytes size) {
  if (opf != last_opf_) {
    last_opf_ = opf;
    last_flags_ = 0;
    for (std::size_t bit = 0; bit < masks_.size(); ++bit) {
      if ((opf & masks_[bit]) != 0) last_flags_ |= 1U << bit;
    }
  }
  Extent extent{type_of(opf), last_flags_, disk, lba, size};
  if (size == 0 && (extent.flags & kPreflush) != 0) extent.type = IoType::flush;
  if (extent.type == IoType::flush || extent.type == IoType::passthrough) extent.lba = Sector::none;
  return extent;
}

std::int32_t IoCodes::error(std::uint8_t index) {
  static constexpr auto kErrnos = std::to_array<std::int32_t>(IOPRO_ERRNOS);
  return index < kErrnos.size() ? kErrnos[index] : EIO;
}

void LiveBio::append_all_served(Pieces& to) const {
  append_served(to, also_served.empty() ? pieces : also_served);
}

void LiveBio::clear() {
  row = blank<Bio>;
  pieces.clear();
  also_served.clear();
  call = CallId::none;
  front = 0;
  parents.clear();
  clone_at = Sector::none;
  depth = 0;
  meta_parts.clear();
  topics.clear();
  writebacks.clear();
  commit = CommitId::none;
  in_request = false;
  sent_back = false;
}

LiveBio& Bios::open(Key key) {
  BioRef& bio = live_[key];
  if (!bio) {
    bio = pool_.make();
    if (live_.size() > kMostInFlight) {
      throw Error("the trace has more than {} bios in flight at once", kMostInFlight);
    }
  }
  return *bio;
}

BioRef Bios::find(Key key) const {
  const auto found = live_.find(key);
  return found == live_.end() ? BioRef{} : found->second;
}

void Bios::act(char action, const LiveBio& bio, std::uint16_t cpu, BlockAction row) {
  if (!context_.wants_block_actions()) return;
  row.time = context_.now;
  row.cpu = cpu;
  if (action != 'C' && row.actor == ActorId::none) row.actor = bio.row.submitter;
  row.action = action;
  if (row.extent.device == DeviceId::none) row.extent = bio.row.extent;
  row.error = bio.row.error;
  row.bio = bio.row.id;
  context_.sink.block_action(row);
}

void Bios::adopt(LiveBio& child, const BioRef& parent, LinkKind kind) {
  if (parent->depth >= kDeepestStack || &*parent == &child) return;
  child.depth = std::max(child.depth, parent->depth + 1);
  child.parents.push_back({parent, kind});
  if (!child.submitted()) return;
  context_.sink.bio_link({parent->row.id, child.row.id, kind});
  if (kind != LinkKind::split && !parent->sent_back) {
    devices_.stack(parent->row.extent.device, child.row.volume);
  }
}

// A clone learns its size when it is submitted, and only then takes its parent's pieces.
void Bios::inherit(LiveBio& child, std::uint16_t cpu) {
  const Bytes size = child.row.extent.size;
  const bool declared = !child.pieces.empty();
  for (const auto& [parent, kind] : std::exchange(child.parents, {})) {
    adopt(child, parent, kind);
    act('A', child, cpu, {.from_device = parent->row.extent.device, .value = raw(child.clone_at)});
    if (declared) continue;
    const Sector lba = parent->row.extent.lba;
    if (size == 0) {
      parent->append_all_served(child.pieces);
    } else if (child.pieces.empty() && lba != Sector::none && child.clone_at >= lba) {
      const Bytes offset = child.clone_at - lba;
      append_slice(child.pieces, parent->pieces, {offset, offset + size});
    }
    child.commit = parent->commit;
    if (size > 0) child.also_served = parent->also_served;
  }
}

LiveBio* Bios::submit(const Event& event, ActorId submitter) {
  const auto facts = event.as<iopro_bio>();
  const DeviceId volume = devices_[facts.device];
  const Device& device = context_.catalog.devices[volume];
  const Bytes volume_start = device.start - Sector{0};
  const Sector given = bounded_sector(facts.sector);
  const Sector lba = (event.arg & IOPRO_BIO_REMAPPED) != 0 ? given : given + volume_start;
  const Extent extent = codes.extent(facts.opf, device.disk, lba, facts.size);

  LiveBio* bio = &open(facts.id);
  if (bio->submitted()) {
    const Extent& known = bio->row.extent;
    const Bytes front = known.size - extent.size;
    if (known.device == extent.device && front >= 0 && known.lba + front == extent.lba) {
      bio->front = front;  // what a split left
      return nullptr;
    }
    const auto& beneath = context_.catalog.devices[extent.device].lower;
    if (std::ranges::find(beneath, known.device) != beneath.end()) {
      bio->sent_back = true;
      return nullptr;
    }
    // Sent on to another device as it is: the earlier pass becomes its parent.
    const BioRef earlier = std::exchange(live_[facts.id], pool_.make());
    bio = &open(facts.id);
    bio->clone_at = earlier->row.extent.lba + earlier->front;
    if (earlier->depth >= kDeepestStack) finish(*earlier);
    adopt(*bio, earlier, LinkKind::remap);
  }
  bio->row = {.id = next(last_id_),
              .start = context_.now,
              .extent = extent,
              .volume = volume,
              .volume_lba = extent.lba + -volume_start,
              .submitter = submitter};
  if (!bio->parents.empty()) inherit(*bio, event.cpu);
  if (volume != device.disk) {
    act('A', *bio, event.cpu, {.from_device = volume, .value = raw(bio->row.volume_lba)});
  }
  act('Q', *bio, event.cpu);
  return bio;
}

void Bios::cover(LiveBio& bio) {
  const Bytes size = bio.row.extent.size;
  Bytes declared = total(bio.pieces);
  if (declared == size && !bio.pieces.empty()) return;
  ++(bio.pieces.empty() ? context_.counters.undeclared_bios : context_.counters.misdeclared_bios);
  if (declared > size) {
    bio.pieces.clear();
    declared = 0;
  }
  // It is the first parts that a run misses, by beginning while the bio is being filled.
  bio.pieces.insert(bio.pieces.begin(), {.bytes = size - declared});
}

void Bios::split(Key child_key, const BioRef& parent, Bytes bytes, std::uint16_t cpu) {
  LiveBio& child = open(child_key);
  const Range range{parent->front, parent->front + bytes};
  if (!parent->submitted()) {
    // Its maker splits it: both halves are then submitted as bios of their own.
    for (const auto& [above, kind] : parent->parents) adopt(child, above, kind);
    child.clone_at = std::exchange(parent->clone_at, parent->clone_at + bytes);
    child.topics = parent->topics;
    child.commit = parent->commit;
    if (parent->pieces.empty()) return;
    const Pieces all = std::exchange(parent->pieces, {});
    append_slice(child.pieces, all, {0, bytes});
    append_slice(parent->pieces, all, {bytes, total(all)});
    return;
  }
  if (range.to > parent->row.extent.size) {
    ++context_.counters.misdeclared_bios;
    return;
  }
  child.clear();
  child.row = parent->row;
  child.row.id = next(last_id_);
  child.row.start = context_.now;
  child.row.is_split = true;
  child.row.extent.lba = parent->row.extent.lba + range.from;
  child.row.extent.size = bytes;
  child.row.volume_lba = parent->row.volume_lba + range.from;
  child.commit = parent->commit;
  child.call = parent->call;
  append_slice(child.pieces, parent->pieces, range);
  parent->front = range.to;
  adopt(child, parent, LinkKind::split);
  act('X', child, cpu, {.value = raw(child.row.extent.lba + bytes)});
}

void Bios::clone(LiveBio& child, const BioRef& parent, Sector at) {
  child.clone_at = at;
  const auto add = [&](const BioRef& above) {
    // Device mapper tells of a clone twice: when it is made, and when it is sent.
    if (std::ranges::find(child.parents, above, &LiveBio::Parent::bio) == child.parents.end()) {
      adopt(child, above, LinkKind::clone);
    }
  };
  if (parent->submitted()) {
    add(parent);
    return;
  }
  // A clone that is never submitted, such as md's for accounting, only stands for its parent.
  for (const LiveBio::Parent& above : parent->parents) add(above.bio);
  if (parent->parents.empty()) {
    child.pieces = parent->pieces;
    child.topics = parent->topics;
  }
}

void Bios::link(const Event& event) {
  const auto facts = event.as<iopro_bio_link>();
  const BioRef parent = find(facts.parent);
  if (!parent || facts.child == facts.parent || open(facts.child).submitted()) {
    ++context_.counters.events_without_start;
  } else if (event.arg == IOPRO_LINK_SPLIT) {
    split(facts.child, parent, bounded(facts.at), event.cpu);
  } else if (event.arg == IOPRO_LINK_CLONE) {
    clone(open(facts.child), parent, bounded_sector(facts.at));
  }
}

void Bios::offer_upward(LiveBio& bio) {
  if (std::exchange(bio.last_visit, visit_) == visit_) return;
  waiters_.offer({Topic::bio, raw(bio.row.id)});
  if (bio.call != CallId::none) waiters_.offer({Topic::call, raw(bio.call)});
  if (bio.row.volume_lba != Sector::none) {
    const Bytes from = bio.row.volume_lba - Sector{0};
    waiters_.offer({Topic::volume, raw(bio.row.volume), {from, from + bio.row.extent.size}});
  }
  for (const Topic& topic : bio.topics) waiters_.offer(topic);
  for (const LiveBio::Parent& parent : bio.parents) offer_upward(*parent.bio);
}

void Bios::offer(LiveBio& bio) {
  ++visit_;
  offer_upward(bio);
}

void Bios::finish(LiveBio& bio) {
  bio.row.split_off = bio.front;
  const Bio& row = bio.row;
  const Device& disk = context_.catalog.devices[row.extent.device];
  if (disk.leaf && !disk.has_requests && !bio.in_request) {
    Pieces rest;
    if (row.extent.size > 0) append_slice(rest, bio.pieces, {bio.front, row.extent.size});
    causes_.write({.bio = row.id, .device = row.extent.device, .type = row.extent.type},
                  row.extent.size > 0 ? rest : bio.pieces);
  }
  context_.sink.bio(row);
  for (CacheOp& writeback : bio.writebacks) {
    writeback.end = row.end;
    context_.sink.cache_op(writeback);
  }
  if (row.end == kNone) ++context_.counters.unfinished_bios;
  for (const auto& [parent, kind] : bio.parents) {
    if (kind != LinkKind::remap) continue;
    parent->row.end = row.end;
    parent->row.error = row.error;
    finish(*parent);
  }
}

void Bios::place(const iopro_placed& facts) {
  const BioRef placed = find(facts.id);
  // Its earlier passes, as through an NVMe namespace's head, are the same bio.
  for (LiveBio* bio = placed ? &*placed : nullptr; bio != nullptr && bio->submitted();) {
    bio->row.extent.lba = bio->row.volume_lba = bounded_sector(facts.sector);
    const auto earlier = std::ranges::find(bio->parents, LinkKind::remap, &LiveBio::Parent::kind);
    bio = earlier == bio->parents.end() ? nullptr : &*earlier->bio;
  }
}

void Bios::end(const Event& event) {
  const auto found = live_.find(event.as<iopro_id>().id);
  if (found == live_.end()) {
    ++context_.counters.events_without_start;
    return;
  }
  const BioRef bio = std::move(found->second);
  live_.erase(found);
  if (!bio->submitted()) return;
  bio->row.end = context_.now;
  bio->row.error = IoCodes::error(event.arg);
  if (waiters_.any()) {
    const Device& disk = context_.catalog.devices[bio->row.extent.device];
    const Stage whole{.start = bio->row.start,
                      .end = context_.now,
                      .layer = disk.leaf && !disk.has_requests ? Layer::device : Layer::block,
                      .flush = bio->row.extent.type == IoType::flush};
    waiters_.begin_offer({&whole, 1}, bio->pieces);
    offer(*bio);
  }
  if (!bio->in_request && !context_.catalog.devices[bio->row.extent.device].has_requests) {
    act('C', *bio, event.cpu);
  }
  finish(*bio);
}

void Bios::clear() {
  std::vector<BioRef> unfinished;
  for (const auto& [key, bio] : live_) {
    if (bio->submitted()) unfinished.push_back(bio);
  }
  live_.clear();
  std::ranges::sort(unfinished, {}, [](const BioRef& bio) { return bio->row.id; });
  for (const BioRef& bio : unfinished) finish(*bio);
}

}  // namespace iopro::link
