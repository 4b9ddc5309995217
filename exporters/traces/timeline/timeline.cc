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

Nanos Timeline::since_start(Nanos time) const {
  return std::max<Nanos>(time - catalog_->info.start, 0);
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
    const Actor& seen = catalog_->actors[actor];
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

void Timeline::cause(const Cause& row) {
  if (row.charge.bystander) return;
  if (largest_cause_ && (largest_cause_->request != row.request ||
                         (row.request == RequestId::none && largest_cause_->bio != row.bio))) {
    largest_cause_.reset();
  }
  several_calls_ =
      largest_cause_ && (several_calls_ || largest_cause_->charge.call != row.charge.call);
  if (!largest_cause_ || row.bytes > largest_cause_->bytes) largest_cause_ = row;
}

Span Timeline::transfer(const Extent& extent, Nanos end, std::int32_t error) {
  if (end != kNone && catalog_->devices[extent.device].leaf) {
    if (extent.type == IoType::read) reads_.add(since_start(end), extent.size);
    if (is_write(extent.type)) writes_.add(since_start(end), extent.size);
  }
  Span span = {.size = extent.size > 0 ? extent.size : kNone,
               .place = raw(extent.lba),
               .group = device_group(Group::Kind::disk, extent.device),
               .what = raw(extent.type),
               .track = Track::block,
               .failed = error != 0};
  if (const std::optional<Cause> cause = std::exchange(largest_cause_, std::nullopt)) {
    span.call = cause->charge.call;
    span.path = cause->charge.target.path;
    span.io_class = cause->charge.io_class;
    span.shared = several_calls_;
  }
  return span;
}

void Timeline::bio(const Bio& row) {
  if (catalog_->devices[row.extent.device].has_requests) return;
  add(transfer(row.rest(), row.end, row.error), row.start, row.end);
}

void Timeline::request(const Request& row, std::span<const RequestBio> /*bios*/,
                       std::span<const Command> commands) {
  Span span = transfer(row.extent, row.end, row.error);
  span.id = raw(row.id);
  const auto add_on = [&](Track track, Nanos start, Nanos end) {
    span.track = track;
    if (start != kNone) add(span, start, end);
  };
  add_on(Track::block, row.queued, row.end);
  if (row.end != kNone) add_on(Track::queue, row.issue, row.end);
  if (row.extent.type == IoType::flush) add_on(Track::flush, row.issue, row.end);
  if (commands.empty()) add_on(Track::device, row.issue, row.end);
  std::int32_t drawn_attempt = 0;
  for (const Command& command : commands) {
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
  if (group.kind != Group::Kind::thread) return catalog_->devices[group.device].name;
  const std::string_view comm = catalog_->texts[catalog_->actors[group.actor].comm];
  return comm.empty() ? "unknown" : comm;
}

std::string_view Timeline::operation(const Span& span) const {
  switch (span.track) {
    case Track::syscall:
    case Track::async:
      return catalog_->texts[static_cast<TextId>(span.what)];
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
