#include "vcd/signals.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "profiler-core/io/text.h"

namespace iopro::vcd {
namespace {

using timeline::Group;
using timeline::Span;
using timeline::Track;

constexpr std::size_t kMostGroupsOfAKind = 32;
constexpr std::size_t kMostLanes = 8;

// On other tracks a span is drawn over those that it is nested in.
bool has_lanes(Track track) {
  return track == Track::async || (track >= Track::block && track <= Track::device);
}

std::string identifier(std::string_view bytes) {
  std::string text(bytes);
  std::ranges::replace_if(
      text, [](char c) { return !(c >= '0' && c <= '9') && !((c | 32) >= 'a' && (c | 32) <= 'z'); },
      '_');
  return text;
}

Scope scope_of(const timeline::Timeline& timeline, const Group& group) {
  const std::string_view name = timeline.group_name(group);
  switch (group.kind) {
    case Group::Kind::thread: {
      const std::uint32_t tid = timeline.catalog().actors[group.actor].tid;
      return {group.kind, fmt::format("{}_{}", identifier(name), tid),
              fmt::format("{} [{}]", printable(name), tid)};
    }
    case Group::Kind::journal:
      return {group.kind, "journal_" + identifier(name), "journal of " + printable(name)};
    case Group::Kind::disk:
      return {group.kind, identifier(name), printable(name)};
    default:
      return {group.kind, "overall", "overall"};
  }
}

Scope folded_scope(Group::Kind kind) {
  const std::string plural = std::array{"threads", "journals", "disks"}[raw(kind)];
  return {kind, "other_" + plural, "other " + plural, true};
}

}  // namespace

std::vector<const Signal*> Scope::signals() const {
  std::vector<const Signal*> all;
  for (const Row& row : rows) {
    all.insert(all.end(), row.lanes.begin(), row.lanes.end());
    if (row.counter != nullptr) all.push_back(row.counter);
  }
  return all;
}

Signals::Signals(const timeline::Timeline& timeline, const View& view)
    : by_group_(timeline.groups().size()) {
  const std::vector<Group>& groups = timeline.groups();
  std::vector<std::uint32_t> order(groups.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::uint32_t id) {
    const Group& group = groups[id];
    const bool leaf =
        group.kind == Group::Kind::disk && timeline.catalog().devices[group.device].leaf;
    return std::tuple(group.kind, leaf, id != raw(view.group), -group.busy, id);
  });
  std::size_t rank = 0;
  for (const std::uint32_t id : order) {
    const Group& group = groups[id];
    rank = !scopes_.empty() && scopes_.back().kind == group.kind ? rank + 1 : 0;
    if (rank == kMostGroupsOfAKind) scopes_.push_back(folded_scope(group.kind));
    if (rank < kMostGroupsOfAKind) {
      Scope scope = scope_of(timeline, group);
      while (std::ranges::count(scopes_, scope.name, &Scope::name) > 0) scope.name += '_';
      scopes_.push_back(std::move(scope));
    }
    by_group_[id] = &scopes_.back();
  }
  // These are there even when empty, which is worth knowing.
  for (const Track track :
       {Track::read_rate, Track::write_rate, Track::dirty, Track::mark, Track::loss}) {
    place({.track = track});
  }
}

Signal& Signals::add_signal(Track track, std::string name, bool is_number) {
  // Codes are digits from '%' on: a token that starts with '#' or '$' means something else.
  constexpr std::size_t kDigits = '~' - '%' + 1;
  std::string code;
  for (std::size_t rest = signals_.size(); code.empty() || rest > 0; rest /= kDigits) {
    code += static_cast<char>('%' + rest % kDigits);
  }
  return signals_.emplace_back(Signal{std::move(name), std::move(code), track, is_number});
}

Signal& Signals::place(const Span& span) {
  Scope& scope = *by_group_[raw(span.group)];
  const Track track = span.track;
  Row& row = scope.rows[raw(track)];
  const bool only_counted = is_level(track) || track == Track::queue;
  std::optional<std::size_t> lane;
  if (!only_counted && !scope.folded)
    lane = has_lanes(track) ? row.allocator.take(span, kMostLanes) : 0;
  if (!lane) {
    if (row.counter == nullptr) {
      const std::string_view ending = only_counted ? "" : scope.folded ? "_count" : "_more";
      row.counter = &add_signal(track, fmt::format("{}{}", name(track), ending), true);
    }
    return *row.counter;
  }
  if (*lane == row.lanes.size()) {
    const std::string ending = *lane == 0 ? "" : fmt::format("_{}", *lane + 1);
    row.lanes.push_back(&add_signal(track, fmt::format("{}{}", name(track), ending), false));
  }
  return *row.lanes[*lane];
}

}  // namespace iopro::vcd
