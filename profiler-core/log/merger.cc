#include "profiler-core/log/merger.h"

#include <algorithm>
#include <limits>

namespace iopro {
namespace {

std::uint64_t ticks_of(const std::byte* event, std::uint64_t previous) {
  const auto head = load<EventHead>(event);
  if (head.type() == IOPRO_EV_TIME) [[unlikely]] {
    return load<std::uint64_t>(event + kWordBytes);
  }
  return previous + head.delta();
}

// Fixed point with 64 bits of fraction, so that a clock with a whole ratio converts exactly.
class Line {
 public:
  Line(Moment from, Moment to) : from_(from) {
    if (to.ticks == from.ticks) return;
    const auto rise = static_cast<std::uint64_t>(to.ns - from.ns);
    const std::uint64_t run = to.ticks - from.ticks;
    whole_ = rise / run;
    fraction_ = static_cast<std::uint64_t>(((Wide{rise % run} << 64) + run - 1) / run);
  }

  Nanos at(std::uint64_t ticks) const {
    const std::uint64_t distance = std::max(ticks, from_.ticks) - from_.ticks;
    const auto part = static_cast<std::uint64_t>(Wide{distance} * fraction_ >> 64);
    return from_.ns + static_cast<Nanos>(distance * whole_ + part);
  }

 private:
  using Wide = unsigned __int128;

  Moment from_;
  std::uint64_t whole_ = 0;
  std::uint64_t fraction_ = 0;
};

}  // namespace

void Merger::add(const Chunk& chunk) {
  if (chunk.events.empty()) return;
  if (free_cursors_.empty()) {
    free_cursors_.push_back(static_cast<std::uint32_t>(cursors_.size()));
    cursors_.emplace_back();
  }
  const std::uint32_t index = free_cursors_.back();
  free_cursors_.pop_back();

  Cursor& cursor = cursors_[index] = {.storage = out_.storage(), .cpu = chunk.header.cpu};
  cursor.storage.assign(chunk.events.begin(), chunk.events.end());
  cursor.next = cursor.storage.data();
  cursor.end = cursor.next + cursor.storage.size();
  open_bytes_ += cursor.storage.size() + sizeof cursor;

  turns_.push_back({ticks_of(cursor.next, chunk.header.ticks), ++chunks_, index});
  std::push_heap(turns_.begin(), turns_.end(), [](const Turn& a, const Turn& b) { return b < a; });
}

void Merger::sink_first() {
  const Turn moving = turns_.front();
  const std::size_t size = turns_.size();
  std::size_t place = 0;
  for (std::size_t child = 1; child < size; child = 2 * place + 1) {
    child += static_cast<std::size_t>(child + 1 < size && turns_[child + 1] < turns_[child]);
    if (moving < turns_[child]) break;
    turns_[place] = turns_[child];
    place = child;
  }
  turns_[place] = moving;
}

void Merger::close_first() {
  Cursor& cursor = cursors_[turns_.front().cursor];
  open_bytes_ -= cursor.storage.size() + sizeof cursor;
  out_.retire(std::move(cursor.storage));
  free_cursors_.push_back(turns_.front().cursor);
  turns_.front() = turns_.back();
  turns_.pop_back();
}

// Stays with one chunk for as long as no other has an earlier event.
template <typename Visit>
void Merger::drain(std::uint64_t limit, Visit visit) {
  while (!turns_.empty() && turns_.front().ticks <= limit) {
    Turn& turn = turns_.front();
    Cursor& cursor = cursors_[turn.cursor];
    std::uint64_t before = std::numeric_limits<std::uint64_t>::max();
    if (turns_.size() > 1) before = turns_[1].ticks;
    if (turns_.size() > 2) before = std::min(before, turns_[2].ticks);

    const std::byte* next = cursor.next;
    const std::byte* const end = cursor.end;
    std::uint64_t ticks = turn.ticks;
    do {
      const auto head = load<EventHead>(next);
      visit(cursor, head, next + kWordBytes, ticks);
      next += lengths_.of(head.type(), next);
      if (next == end) break;
      ticks = ticks_of(next, ticks);
    } while (ticks < before && ticks <= limit);

    cursor.next = next;
    turn.ticks = ticks;
    if (next == end) close_first();
    if (turns_.size() > 1) sink_first();
  }
}

void Merger::deliver_until(Moment to) {
  constexpr std::uint64_t kDelivered = [] {
    std::uint64_t types = 0;
    for (unsigned type = 0; type < IOPRO_TYPES; ++type) {
      if (!kEventTypes[type].name.empty() && type != IOPRO_EV_TIME) types |= 1ULL << type;
    }
    return types;
  }();

  to = {std::max(to.ticks, now_.ticks), std::max(to.ns, now_.ns)};
  const Line line(now_, to);
  Nanos time = now_.ns;
  drain(to.ticks, [&](Cursor& cursor, EventHead head, const std::byte* payload, auto ticks) {
    const std::uint8_t type = head.type();
    if ((kDelivered >> type & 1) == 0) [[unlikely]] {
      if (type != IOPRO_EV_TIME) ++unknown_events_;
      return;
    }
    time = std::max(time, line.at(ticks));
    if (cursor.skipped_switch != nullptr) [[unlikely]] {
      const std::byte* thread = std::exchange(cursor.skipped_switch, nullptr);
      if (type != IOPRO_EV_SWITCH) {
        out_.push({time, thread, cursor.cpu, IOPRO_EV_SWITCH, kUnknownDepth});
      }
    }
    out_.push({time, payload, cursor.cpu, type, head.arg()});
  });
  now_ = to;
}

std::int64_t Merger::drop(std::uint64_t limit) {
  std::int64_t dropped = 0;
  drain(limit, [&](Cursor& cursor, EventHead head, const std::byte* payload, auto /*ticks*/) {
    if (head.type() == IOPRO_EV_SWITCH) cursor.skipped_switch = payload;
    ++dropped;
  });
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
