#include "profiler-core/link/block/bios.h"

#include "profiler-core/error.h"

namespace iopro::link {
namespace {

// Real devices are stacked only a few deep. The limit bounds the recursion on a damaged log.
constexpr int kDeepestStack = 32;

}  // namespace

void refuse_too_many(std::string_view things) {
  throw Error("the trace has more than {} {} in flight at once", kMaxInFlight, things);
}

void LiveBio::add_channel(const WaitChannel& channel) {
  if (!channels.empty()) {
    WaitChannel& last = channels.back();
    if (last.kind == channel.kind && last.id == channel.id &&
        (last.range.to == channel.range.from || last.range.overlaps(channel.range))) {
      last.range = {std::min(last.range.from, channel.range.from),
                    std::max(last.range.to, channel.range.to)};
      return;
    }
  }
  channels.push_back(channel);
}

void LiveBio::add_hold(const Hold& hold) {
  if (hold.to - hold.from >= kShortestDelay && holds.size() < kDeepestStack) holds.push_back(hold);
}

void LiveBio::append_flush_links_to(Slices& to) const {
  append_flush_links(to, flush_links.empty() ? slices : flush_links);
}

void LiveBio::clear() {
  row = blank<Bio>;
  clear_and_trim(slices);
  clear_and_trim(flush_links);
  call = CallId::none;
  split_off = 0;
  if (!parents.empty()) parents.clear();
  clone_at = Sector::none;
  depth = 0;
  metadata_parts.clear();
  channels.clear();
  writebacks.clear();
  commit = CommitId::none;
  holds.clear();
  last_child_end = 0;
  limited.reset();
  in_request = false;
  passed_on = false;
  sent_back = false;
}

LiveBio& Bios::find_or_add(BioKey key) {
  BioRef& bio = live_.find_or_add(key);
  if (!bio) {
    bio = pool_.make();
    if (live_.size() > kMaxInFlight) refuse_too_many("bios");
  }
  return *bio;
}

void Bios::write_action(char action, const LiveBio& bio, BlockAction row) {
  if (!context_.wants_block_actions()) return;
  row.time = context_.now;
  row.cpu = context_.cpu;
  if (action != 'C' && row.actor == ActorId::none) row.actor = bio.row.submitter;
  row.action = action;
  if (row.extent.device == DeviceId::none) row.extent = bio.row.extent;
  row.error = bio.row.error;
  row.bio = bio.row.id;
  context_.sink.block_action(row);
}

void Bios::add_parent(LiveBio& child, const BioRef& parent, LinkKind kind) {
  if (parent->depth >= kDeepestStack || &*parent == &child) return;
  child.depth = std::max(child.depth, parent->depth + 1);
  child.parents.push_back({parent, kind});
  if (!child.submitted()) return;
  context_.sink.bio_link({parent->row.id, child.row.id, kind});
  if (kind == LinkKind::split || parent->sent_back) return;
  child.row.sender = parent->row.extent.device;
  // Extra I/O may go to a device that is not beneath the parent's, such as a snapshot's store.
  if (kind == LinkKind::extra) return;
  parent->passed_on = true;
  devices_.stack(parent->row.extent.device, child.row.volume);
}

void Bios::adopt(LiveBio& child, const BioRef& parent, LinkKind kind) {
  if (std::ranges::find(child.parents, parent, &LiveBio::Parent::bio) != child.parents.end())
    return;
  add_parent(child, parent, kind);
  child.commit = std::max(child.commit, parent->commit);
}

// A clone learns its size when it is submitted, and only then takes its parent's slices.
void Bios::inherit_from_parents(LiveBio& child) {
  const Bytes size = child.row.extent.size;
  const bool declared = !child.slices.empty();
  for (const auto& [parent, kind] : std::exchange(child.parents, {})) {
    add_parent(child, parent, kind);
    write_action('A', child,
                 {.from_device = parent->row.extent.device, .value = raw(child.clone_at)});
    if (declared) continue;
    const Sector lba = parent->row.extent.lba;
    if (size == 0) {
      parent->append_flush_links_to(child.slices);
    } else if (child.slices.empty() && lba != Sector::none && child.clone_at >= lba) {
      const Bytes offset = child.clone_at - lba;
      append_range(child.slices, parent->slices, {offset, offset + size});
    }
    child.commit = parent->commit;
    if (size > 0) child.flush_links = parent->flush_links;
  }
}

// Returns the bio for a new row, or null if the submission is only a repeat.
LiveBio* Bios::submit_again(LiveBio& bio, BioKey key, const Extent& extent) {
  const Extent& known = bio.row.extent;
  const Bytes front = known.size - extent.size;
  if (known.device == extent.device && front >= 0 && known.lba + front == extent.lba) {
    bio.split_off = front;  // this is the rest of a bio that was split
    return nullptr;
  }
  const auto& beneath = context_.catalog.devices[extent.device].lower;
  if (std::ranges::find(beneath, known.device) != beneath.end()) {
    // A multipath device takes the bio back from a path that failed.
    bio.sent_back = true;
    return nullptr;
  }
  // The same bio is remapped to another device. Each pass gets a row, as a child of the last.
  const BioRef earlier = live_.take(key);
  LiveBio& remapped = find_or_add(key);
  remapped.clone_at = earlier->row.extent.lba + earlier->split_off;
  if (earlier->depth >= kDeepestStack) write_rows(*earlier);
  add_parent(remapped, earlier, LinkKind::remap);
  return &remapped;
}

LiveBio* Bios::submit(const BioEvent& event, ActorId submitter) {
  const DeviceId volume = devices_[event.device];
  const Device& device = context_.catalog.devices[volume];
  const Bytes volume_start = device.start - Sector{0};
  const Sector lba = event.remapped ? event.sector : event.sector + volume_start;
  const Extent extent = codes_.extent(event.opf, device.disk, lba, event.size);

  LiveBio* bio = &find_or_add(event.bio);
  if (bio->submitted()) bio = submit_again(*bio, event.bio, extent);
  if (bio == nullptr) return nullptr;
  bio->row = {.id = next(last_id_),
              .start = context_.now,
              .extent = extent,
              .volume = volume,
              .volume_lba = extent.lba + -volume_start,
              .submitter = submitter};
  bio->offered = context_.now;
  if (!bio->parents.empty()) inherit_from_parents(*bio);
  if (volume != device.disk) {
    write_action('A', *bio, {.from_device = volume, .value = raw(bio->row.volume_lba)});
  }
  write_action('Q', *bio);
  return bio;
}

void Bios::pad_slices(LiveBio& bio) {
  const Bytes declared = total_bytes(bio.slices);
  if (declared != bio.row.extent.size || bio.slices.empty()) add_undeclared(bio, declared);
}

void Bios::add_undeclared(LiveBio& bio, Bytes declared) {
  const Bytes size = bio.row.extent.size;
  ++(bio.slices.empty() ? context_.counters.undeclared_bios : context_.counters.misdeclared_bios);
  if (declared > size) {
    bio.slices.clear();
    declared = 0;
  }
  // If a run begins while the bio is being filled, it is the first parts that it misses.
  bio.slices.insert(bio.slices.begin(), {.bytes = size - declared});
}

void Bios::split(BioKey child_key, const BioRef& parent, Bytes bytes) {
  LiveBio& child = find_or_add(child_key);
  const Range range{parent->split_off, parent->split_off + bytes};
  if (!parent->submitted()) {
    // It is split before its submission, so both halves will be submitted as bios of their own.
    for (const auto& [above, kind] : parent->parents) add_parent(child, above, kind);
    child.clone_at = std::exchange(parent->clone_at, parent->clone_at + bytes);
    child.channels = parent->channels;
    child.commit = parent->commit;
    if (parent->slices.empty()) return;
    const Slices all = std::exchange(parent->slices, {});
    append_range(child.slices, all, {0, bytes});
    append_range(parent->slices, all, {bytes, total_bytes(all)});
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
  child.holds = parent->holds;
  child.offered = parent->offered;
  child.limited = parent->limited;
  append_range(child.slices, parent->slices, range);
  parent->split_off = range.to;
  add_parent(child, parent, LinkKind::split);
  write_action('X', child, {.value = raw(child.row.extent.lba + bytes)});
}

void Bios::clone(LiveBio& child, const BioRef& parent, Sector at) {
  child.clone_at = at;
  const auto add = [&](const BioRef& above) {
    // Device mapper tells of a clone twice: when it is made, and when it is sent.
    if (std::ranges::find(child.parents, above, &LiveBio::Parent::bio) == child.parents.end()) {
      add_parent(child, above, LinkKind::clone);
    }
  };
  if (parent->submitted()) {
    add(parent);
    return;
  }
  // A clone that is never submitted, such as md's for accounting, passes on its own parents.
  for (const LiveBio::Parent& above : parent->parents) add(above.bio);
  if (parent->parents.empty()) {
    child.slices = parent->slices;
    child.channels = parent->channels;
    child.commit = parent->commit;
  }
}

void Bios::link(const BioLinkEvent& event) {
  const BioRef parent = find(event.parent);
  if (!parent || event.child == event.parent || find_or_add(event.child).submitted()) {
    ++context_.counters.events_without_start;
  } else if (event.kind == BioLinkEvent::Kind::split) {
    split(event.child, parent, event.split_bytes);
  } else if (event.kind == BioLinkEvent::Kind::clone) {
    clone(find_or_add(event.child), parent, event.clone_sector);
  }
}

void Bios::notify_with_ancestors(LiveBio& bio) {
  if (std::exchange(bio.last_visit, visit_) == visit_) return;
  wait_queues_.notify(WaitChannel::bio(bio.row.id));
  if (bio.call != CallId::none) wait_queues_.notify(WaitChannel::call(bio.call));
  if (wait_queues_.any(WaitChannel::Kind::volume) && bio.row.volume_lba != Sector::none) {
    const Bytes from = bio.row.volume_lba - Sector{0};
    wait_queues_.notify(WaitChannel::volume(bio.row.volume, {from, from + bio.row.extent.size}));
  }
  for (const WaitChannel& channel : bio.channels) wait_queues_.notify(channel);
  for (const LiveBio::Parent& parent : bio.parents) notify_with_ancestors(*parent.bio);
}

void Bios::notify_waiters(LiveBio& bio) {
  ++visit_;
  notify_with_ancestors(bio);
}

void Bios::write_own_causes(const LiveBio& bio) {
  const Bio& row = bio.row;
  Slices rest;
  if (row.extent.size > 0) append_range(rest, bio.slices, {bio.split_off, row.extent.size});
  causes_.write({.bio = row.id, .device = row.extent.device, .type = row.extent.type},
                row.extent.size > 0 ? rest : bio.slices);
}

void Bios::write_rows(LiveBio& bio) {
  bio.row.split_off = bio.split_off;
  const Bio& row = bio.row;
  const Device& disk = context_.catalog.devices[row.extent.device];
  // On a disk without a request queue, no request will write the causes.
  if (!bio.in_request && disk.leaf && !disk.has_requests) write_own_causes(bio);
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
    write_rows(*parent);
  }
}

void Bios::place(BioKey key, Sector sector) {
  const BioRef placed = find(key);
  // Its earlier passes, such as through an NVMe multipath device, get the sector too.
  for (LiveBio* bio = placed ? &*placed : nullptr; bio != nullptr && bio->submitted();) {
    bio->row.extent.lba = bio->row.volume_lba = sector;
    const auto earlier = std::ranges::find(bio->parents, LinkKind::remap, &LiveBio::Parent::kind);
    bio = earlier == bio->parents.end() ? nullptr : &*earlier->bio;
  }
}

void Bios::notify_of_end(LiveBio& bio) {
  const Extent& extent = bio.row.extent;
  const Device& disk = context_.catalog.devices[extent.device];
  const bool without_requests = disk.leaf && !disk.has_requests;
  const bool is_flush = extent.type == IoType::flush;
  const IoSpan whole{.start = bio.row.start,
                     .end = context_.now,
                     .layer = without_requests ? Layer::device : Layer::block,
                     .flush = without_requests && is_flush};
  if (bio.in_request || !(without_requests || bio.last_child_end != 0)) {
    // The requests that served it have been blamed already.
    wait_queues_.begin_completion({&whole, 1}, nullptr);
    return notify_waiters(bio);
  }
  notify_with_blame(bio, whole, without_requests);
}

void Bios::notify_with_blame(LiveBio& bio, const IoSpan& whole, bool without_requests) {
  const Extent& extent = bio.row.extent;
  Passage passage{.is_flush = extent.type == IoType::flush};
  if (without_requests) {
    if (bio.limited) bio.add_hold({bio.offered, context_.now, DelayReason::limit, *bio.limited});
    weigh_owners(bio.slices, extent.type, owners_);
    passage.owners = owners_;
  } else {
    // A stacked device's thread still had work to do, such as decrypting.
    bio.add_hold({bio.last_child_end, context_.now, DelayReason::worker});
  }
  bio.describe(passage);
  wait_queues_.begin_completion({&whole, 1}, &passage);
  notify_waiters(bio);
}

void Bios::end(BioKey key, std::int32_t error) {
  const BioRef bio = live_.take(key);
  if (!bio) {
    ++context_.counters.events_without_start;
    return;
  }
  if (!bio->submitted()) return;
  bio->row.end = context_.now;
  bio->row.error = error;
  for (const LiveBio::Parent& parent : bio->parents) parent.bio->last_child_end = context_.now;
  if (wait_queues_.any()) notify_of_end(*bio);
  if (!bio->in_request && !context_.catalog.devices[bio->row.extent.device].has_requests) {
    write_action('C', *bio);
  }
  write_rows(*bio);
}

void Bios::clear() {
  std::vector<BioRef> unfinished;
  live_.visit([&](const BioRef& bio) {
    if (bio->submitted()) unfinished.push_back(bio);
  });
  live_.clear();
  std::ranges::sort(unfinished, {}, [](const BioRef& bio) { return bio->row.id; });
  for (const BioRef& bio : unfinished) write_rows(*bio);
}

void Bios::keep(SliceMarker& marker) {
  IdsInUse& ids = marker.ids;
  pool_.visit([&](LiveBio& bio) {
    ids.keep(bio.row.submitter, bio.limited.value_or(TextId::none));
    marker.keep(bio.slices);
    marker.keep(bio.flush_links);
    for (const CacheOp& row : bio.writebacks) ids.keep(row.actor, row.target);
    for (const Hold& hold : bio.holds) ids.keep(hold.limited);
  });
}

}  // namespace iopro::link
