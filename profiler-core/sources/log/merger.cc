#include "profiler-core/sources/log/merger.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace iopro {
namespace {

constexpr std::size_t kCacheLine = 64;

std::uint64_t ticks_of(const std::byte* event, std::uint64_t previous) {
  const auto head = load<EventHead>(event);
  if (head.type() == IOPRO_EV_TIME) [[unlikely]] {
    return load<std::uint64_t>(event + kWordBytes);
  }
  return previous + head.delta();
}

}  // namespace

// Converts ticks to nanoseconds between two readings of both clocks. It uses fixed point with 64
// bits of fraction, so that a clock with a whole ratio converts exactly.
class Merger::ClockLine {
 public:
  ClockLine(Moment from, Moment to) : from_(from) {
    if (to.ticks == from.ticks) return;
    const auto rise = static_cast<std::uint64_t>(to.ns - from.ns);
    const std::uint64_t run = to.ticks - from.ticks;
    whole_ = rise / run;
    fraction_ = static_cast<std::uint64_t>(((Wide{rise % run} << 64) + run - 1) / run);
  }

  std::uint64_t first_tick() const { return from_.ticks; }
  Nanos at(std::uint64_t ticks) const { return after(std::max(ticks, from_.ticks) - from_.ticks); }
  Nanos after(std::uint64_t distance) const {
    const auto part = static_cast<std::uint64_t>(Wide{distance} * fraction_ >> 64);
    return from_.ns + static_cast<Nanos>(distance * whole_ + part);
  }

 private:
  using Wide = unsigned __int128;

  Moment from_;
  std::uint64_t whole_ = 0;
  std::uint64_t fraction_ = 0;
};

void Merger::add(const Chunk& chunk) {
  if (chunk.events.empty()) return;
  if (free_cursors_.empty()) {
    free_cursors_.push_back(static_cast<std::uint32_t>(cursors_.size()));
    cursors_.emplace_back();
    if (cursors_.size() > keys_.size() / 2) grow();
  }
  const std::uint32_t index = free_cursors_.back();
  free_cursors_.pop_back();

  Cursor& cursor = cursors_[index];
  cursor = {.storage = std::move(cursor.storage),
            .cpu = chunk.header.cpu,
            .has_annotations = chunk.has_annotations()};
  cursor.storage.resize(chunk.events.size() + EventPipe::kReadAhead);
  cursor.next = cursor.storage.data();
  cursor.end = std::ranges::copy(chunk.events, cursor.storage.data()).out;
  open_bytes_ += cursor.storage.size() + sizeof cursor;

  set_key(index,
          Key{ticks_of(cursor.next, chunk.header.ticks)} << 64 | Key{++chunks_} << 32 | index);
}

void Merger::grow() {
  const std::size_t leaves = keys_.size() / 2;
  const std::vector<Key> old = std::exchange(keys_, std::vector<Key>(4 * leaves, kNever));
  for (std::size_t cursor = 0; cursor < leaves; ++cursor) set_key(cursor, old[leaves + cursor]);
}

// Returns the smallest key of all cursors. It avoids branches, as which CPU comes next is
// unpredictable.
Merger::Key Merger::set_key(std::size_t cursor, Key key) {
  Key* const keys = keys_.data();
  for (std::size_t node = keys_.size() / 2 + cursor; node > 1; node /= 2) {
    keys[node] = key;
    const Key sibling = keys[node ^ 1];
    key = sibling < key ? sibling : key;
  }
  return keys[1] = key;
}

void Merger::close(std::uint32_t cursor) {
  open_bytes_ -= cursors_[cursor].storage.size() + sizeof(Cursor);
  free_cursors_.push_back(cursor);
}

// Up to when the first cursor, which has `key`, stays ahead of all others.
std::uint64_t Merger::last_ticks_in_lead(Key key, std::uint64_t limit) const {
  Key second = kNever;
  for (std::size_t node = keys_.size() / 2 + static_cast<std::uint32_t>(key); node > 1; node /= 2) {
    second = std::min(second, keys_[node ^ 1]);
  }
  const bool wins_ties = static_cast<std::uint64_t>(key) < static_cast<std::uint64_t>(second);
  return std::min(static_cast<std::uint64_t>(second >> 64) - (wins_ties ? 0 : 1), limit);
}

template <typename Visit, typename VisitStreak>
void Merger::drain(std::uint64_t limit, Visit visit, VisitStreak visit_streak) {
  // A CPU that has come first this often in a row is likely to be the only busy one.
  constexpr unsigned kStreak = 3;
  const Key last = std::min(Key{limit} << 64 | ~std::uint64_t{0}, kNever - 1);
  std::uint32_t last_index = 0;
  unsigned streak = 0;
  for (Key key = keys_[1]; key <= last;) {
    const auto index = static_cast<std::uint32_t>(key);
    auto ticks = static_cast<std::uint64_t>(key >> 64);
    Cursor& cursor = cursors_[index];
    const auto head = load<EventHead>(cursor.next);
    const std::size_t length = lengths_.of(head.type(), cursor.next);
    visit(cursor, head, std::span(cursor.next, length).subspan(kWordBytes), ticks);
    cursor.next += length;
    streak = (streak + 1) * (std::exchange(last_index, index) == index ? 1 : 0);
    if (streak >= kStreak) ticks = visit_streak(cursor, key);
    if (cursor.next == cursor.end) [[unlikely]] {
      close(index);
      key = kNever;
    } else {
      __builtin_prefetch(cursor.next + kCacheLine);
      key = Key{ticks_of(cursor.next, ticks)} << 64 | static_cast<std::uint64_t>(key);
    }
    key = set_key(index, key);
  }
}

inline void Merger::deliver(Cursor& cursor, Nanos time, std::uint16_t type, std::uint8_t arg,
                            std::span<const std::byte> payload) {
  if (cursor.skipped_switch != nullptr) [[unlikely]] {
    const std::byte* thread = std::exchange(cursor.skipped_switch, nullptr);
    if (type != IOPRO_EV_SWITCH) {
      out_.push(time, cursor.cpu, IOPRO_EV_SWITCH, kUnknownDepth, {thread, sizeof(iopro_id)});
    }
  }
  out_.push(time, cursor.cpu, type, arg, payload);
}

// Unwraps an EXTENDED event, and counts any other as unknown. Returns the time of the last event
// that was handed on. It is kept out of line, so that plain events do not pay for it.
[[gnu::noinline]] Nanos Merger::deliver_other(Cursor& cursor, EventHead head,
                                              std::span<const std::byte> payload, Nanos previous,
                                              Nanos time) {
  const auto wrapped = head.type() == IOPRO_EV_EXTENDED ? unwrap(payload) : std::nullopt;
  if (!wrapped) {
    ++unknown_events_;
    return previous;
  }
  time = std::max(previous, time);
  deliver(cursor, time, wrapped->type, head.arg(), wrapped->payload);
  return time;
}

// Hands on the cursor's plain events up to the ticks `until`, with one copy for all. `ticks` and
// `time` are those of the event before them. Returns the ticks of the last one.
std::uint64_t Merger::deliver_streak(Cursor& cursor, std::uint64_t ticks, std::uint64_t until,
                                     const ClockLine& line, Nanos& time) {
  const EventPipe::Room room = out_.room();
  if (room.size <= PlainLengths::kLongest || cursor.skipped_switch != nullptr ||
      ticks < line.first_tick() || line.at(ticks) != time) {
    return ticks;
  }
  // Local copies, as the compiler must assume that storing an event changes any member.
  const ClockLine clock = line;
  const std::byte* const from = cursor.next;
  const std::uint16_t cpu = cursor.cpu;
  const std::size_t stop =
      std::min<std::size_t>(cursor.end - from, room.size - PlainLengths::kLongest);
  const std::uint64_t furthest = std::min(until - clock.first_tick(), std::uint64_t{1} << 62);
  std::uint64_t distance = ticks - clock.first_tick();
  if (distance > furthest) return ticks;
  Event* event = room.events;
  std::size_t at = 0;
  while (at < stop) {
    const auto head = load<EventHead>(from + at);
    const std::size_t length = plain_.of(head);
    if (length == 0 || distance + head.delta() > furthest) break;
    distance += head.delta();
    *event++ = {clock.after(distance), room.bytes + at + kWordBytes, cpu, head.type(), head.arg()};
    at += length;
  }
  std::memcpy(room.bytes, from, at);
  out_.fill(event, at);
  cursor.next += at;
  time = clock.after(distance);
  return clock.first_tick() + distance;
}

void Merger::deliver_until(Moment to) {
  // The types that are handed on as they stand, a bit for each.
  constexpr std::uint64_t kPlainTypes = [] {
    std::uint64_t types = 0;
    for (unsigned type = 0; type < IOPRO_TYPES; ++type) {
      if (!kEventTypes[type].name.empty()) types |= 1ULL << type;
    }
    return types & ~(1ULL << IOPRO_EV_TIME | 1ULL << IOPRO_EV_EXTENDED);
  }();

  to = {std::max(to.ticks, now_.ticks), std::max(to.ns, now_.ns)};
  const ClockLine line(now_, to);
  Nanos time = now_.ns;
  const auto deliver_one = [&](Cursor& cursor, EventHead head, auto payload, auto ticks) {
    const unsigned type = head.type();
    if ((kPlainTypes >> type & 1) == 0) [[unlikely]] {
      if (type != IOPRO_EV_TIME) time = deliver_other(cursor, head, payload, time, line.at(ticks));
      return;
    }
    time = std::max(time, line.at(ticks));
    deliver(cursor, time, type, head.arg(), payload);
  };
  drain(to.ticks, deliver_one, [&](Cursor& cursor, Key key) {
    const auto ticks = static_cast<std::uint64_t>(key >> 64);
    return deliver_streak(cursor, ticks, last_ticks_in_lead(key, to.ticks), line, time);
  });
  last_delivery_ = time;
  now_ = to;
}

std::int64_t Merger::drop(std::uint64_t limit) {
  std::int64_t dropped = 0;
  const auto drop_one = [&](Cursor& cursor, EventHead head, auto payload, auto /*ticks*/) {
    if (!cursor.has_annotations) {
      if (head.type() == IOPRO_EV_SWITCH) cursor.skipped_switch = payload.data();
      ++dropped;
      return;
    }
    const auto wrapped = head.type() == IOPRO_EV_EXTENDED ? unwrap(payload) : std::nullopt;
    if (wrapped && is_description(wrapped->type)) {
      out_.push(last_delivery_, cursor.cpu, wrapped->type, head.arg(), wrapped->payload);
    }
  };
  drain(limit, drop_one, [](Cursor&, Key key) { return static_cast<std::uint64_t>(key >> 64); });
  return dropped;
}

std::int64_t Merger::skip_until(Moment to) {
  now_ = {std::max(to.ticks, now_.ticks), std::max(to.ns, now_.ns)};
  return now_.ticks == 0 ? 0 : drop(now_.ticks - 1);
}

std::int64_t Merger::restart_at(Moment to) {
  now_ = {to.ticks, std::max(to.ns, now_.ns)};
  return drop(std::numeric_limits<std::uint64_t>::max());
}

}  // namespace iopro
