#include "exporters/traces/timeline/timeline.h"

#include <algorithm>

namespace iopro::timeline {

std::string_view name(Track track) {
  constexpr std::array<std::string_view, kTracks> kNames = {
      "syscall",   "async",      "vfs",    "fs",     "cache", "wait",
      "commit",    "block",      "driver", "device", "flush", "queue_depth",
      "read_rate", "write_rate", "dirty",  "mark",   "loss"};
  return kNames[raw(track)];
}

void Timeline::add(Span span, Nanos start, Nanos end) {
  span.start = since_start(start);
  span.end = std::max(since_start(end), span.start);
  span.unfinished = end == kNone;
  end_ = std::max(end_, span.end);
  groups_[raw(span.group)].busy += span.end - span.start;
  added(span);
  spans_.add(span);
}

GroupId Timeline::group_of(std::uint64_t key, const Group& group) {
  const auto [entry, is_new] = group_ids_.try_emplace(key, static_cast<GroupId>(groups_.size()));
  if (is_new) groups_.push_back(group);
  return entry->second;
}

GroupId Timeline::thread(ActorId actor) {
  if (raw(actor) >= threads_.size()) threads_.resize(raw(actor) + 1);
  GroupId& id = threads_[raw(actor)];
  if (id == GroupId::overall) {
    const Actor& seen = catalog().actors[actor];
    id = group_of(std::uint64_t{raw(seen.process)} << 34 | seen.tid, {Group::Kind::thread});
    groups_[raw(id)].actor = std::max(groups_[raw(id)].actor, actor);
  }
  return id;
}

GroupId Timeline::device_group(Group::Kind kind, DeviceId device) {
  return group_of(std::uint64_t{raw(kind)} << 32 | raw(device), {.kind = kind, .device = device});
}

void Timeline::call(const Call& row) {
  const GroupId group = thread(row.actor);
  add({.id = raw(row.id),
       .call = row.id,
       .size = row.size,
       .place = row.offset,
       .group = group,
       .path = row.target.path,
       .what = raw(row.type),
       .track = row.asynchronous ? Track::async : Track::syscall,
       .failed = row.end != kNone && row.result < 0},
      row.start, row.end);
  const auto waits = waits_.extract(row.id);
  if (!waits || row.asynchronous) return;
  for (const Wait& wait : waits.mapped()) {
    if (wait.kind == WaitKind::submitted) continue;
    add({.call = row.id, .group = group, .what = raw(wait.kind), .track = Track::wait}, wait.start,
        wait.end);
  }
}

template <typename Row>
void Timeline::add_op(Track track, const Row& row) {
  add({.id = raw(row.id),
       .call = row.call,
       .size = row.size,
       .place = row.offset,
       .group = thread(row.actor),
       .path = row.target.path,
       .what = raw(row.type),
       .track = track},
      row.start, row.end);
}
template void Timeline::add_op(Track, const Op&);
template void Timeline::add_op(Track, const CacheOp&);

void Timeline::commit(const Commit& row) {
  if (row.start == kNone) return;
  add({.id = raw(row.id),
       .call = row.trigger,
       .size = row.bytes,
       .place = row.transaction,
       .group = device_group(Group::Kind::journal, row.device),
       .what = raw(row.reason),
       .track = Track::commit},
      row.start, row.end);
}

void Timeline::transfer(const Transfer& transfer) {
  const Request& row = transfer.request;
  const Extent& extent = row.extent;
  if (row.end != kNone && transfer.on_leaf_disk()) {
    if (extent.type == IoType::read) reads_.add(since_start(row.end), extent.size);
    if (is_write(extent.type)) writes_.add(since_start(row.end), extent.size);
  }
  const Charge owner = transfer.owner().charge;
  Span span = {.id = raw(row.id),
               .call = owner.call,
               .size = extent.size > 0 ? extent.size : kNone,
               .place = raw(extent.lba),
               .group = device_group(Group::Kind::disk, extent.device),
               .path = owner.target.path,
               .what = raw(extent.type),
               .io_class = owner.io_class,
               .shared = transfer.has_several_calls,
               .failed = row.error != 0};
  const auto add_on = [&](Track track, Nanos start, Nanos end) {
    span.track = track;
    if (start != kNone) add(span, start, end);
  };
  add_on(Track::block, row.queued, row.end);
  if (transfer.bio != nullptr) return;
  if (row.end != kNone) add_on(Track::queue, row.issue, row.end);
  if (row.extent.type == IoType::flush) add_on(Track::flush, row.issue, row.end);
  if (transfer.commands.empty()) add_on(Track::device, row.issue, row.end);
  std::int32_t drawn_attempt = 0;
  for (const Command& command : transfer.commands) {
    add_on(Track::driver, command.start, command.end);
    // A UFS request passes two drivers, but the device works on it once.
    if (command.device_start == kNone || command.attempt == drawn_attempt) continue;
    drawn_attempt = command.attempt;
    add_on(Track::device, command.device_start, command.device_end);
  }
}

void Timeline::dirty_level(Nanos time, Bytes dirty) {
  add({.size = dirty, .track = Track::dirty}, time, time);
}

void Timeline::mark(const Mark& row) {
  add({.what = marks_.intern(row.text), .track = Track::mark}, row.time, row.time);
}

void Timeline::gap(const Gap& row) {
  gap_starts_.push_back(since_start(row.start));
  add({.size = row.lost, .what = raw(row.reason), .track = Track::loss}, row.start, row.end);
}

void Timeline::finish(const Summary& summary) {
  for (const Track track : {Track::read_rate, Track::write_rate}) {
    for (const auto& [time, rate] : (track == Track::read_rate ? reads_ : writes_).levels()) {
      spans_.add({.start = time, .end = time, .size = rate, .track = track});
    }
  }
  end_ = std::max(end_, since_start(summary.end));
}

std::optional<Span> Timeline::next() {
  const Span* sorted = spans_.next();
  if (sorted == nullptr) return std::nullopt;
  Span span = *sorted;
  if (span.unfinished) {
    const auto gap = std::ranges::lower_bound(gap_starts_, span.start);
    span.end = gap == gap_starts_.end() ? end_ : *gap;
  }
  return span;
}

std::string_view Timeline::group_name(const Group& group) const {
  if (group.kind != Group::Kind::thread) return catalog().devices[group.device].name;
  const std::string_view comm = catalog().texts[catalog().actors[group.actor].comm];
  return comm.empty() ? "unknown" : comm;
}

std::string_view Timeline::operation(const Span& span) const {
  switch (span.track) {
    case Track::syscall:
    case Track::async:
      return catalog().texts[static_cast<TextId>(span.what)];
    case Track::vfs:
    case Track::fs:
      return name(static_cast<OpType>(span.what));
    case Track::cache:
      return name(static_cast<CacheType>(span.what));
    case Track::wait:
      return name(static_cast<WaitKind>(span.what));
    case Track::commit:
      return static_cast<CommitReason>(span.what) == CommitReason::fast ? "fast commit" : "commit";
    case Track::mark:
      return marks_.at(span.what);
    case Track::loss:
      return name(static_cast<GapReason>(span.what));
    default:
      return name(static_cast<IoType>(span.what));
  }
}

}  // namespace iopro::timeline
