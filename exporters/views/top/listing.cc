#include "exporters/views/top/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "exporters/format/text_table.h"
#include "profiler-core/io/text.h"

namespace iopro::top {
namespace {

Nanos mean_of(Nanos time, std::int64_t count) { return count == 0 ? 0 : time / count; }

double figure_of(const Figures& figures, Order order) {
  const Usage& usage = figures.usage;
  const auto number = [](std::int64_t value) { return static_cast<double>(value); };
  switch (order) {
    case Order::disk:
      return number(usage.disk());
    case Order::read:
      return number(usage.read.disk());
    case Order::write:
      return number(usage.written.disk());
    case Order::data:
      return number(usage.written.of(IoClass::data));
    case Order::journal:
      return number(usage.written.of(IoClass::journal));
    case Order::metadata:
      return number(usage.written.of(IoClass::metadata));
    case Order::amplification:
      return figures.asked_to_write() <= 0
                 ? 0
                 : number(usage.written.disk()) / number(figures.asked_to_write());
    case Order::flushes:
      return number(figures.flushes);
    case Order::calls:
      return number(usage.calls);
    case Order::mean:
      return number(mean_of(figures.time, figures.timed_calls));
    case Order::max:
      return number(figures.longest);
  }
  return 0;
}

// The column that stands before a group's name.
std::string identity_of(const Group& group) {
  switch (group.name.grouping) {
    case Grouping::program:
      if (group.processes > 1) return fmt::format("({})", group.processes);
      return group.pid == 0 ? "-" : std::to_string(group.pid);
    case Grouping::thread:
      return group.name.number == 0 ? "-" : std::to_string(group.name.number);
    default:
      return printable(group.main_program);
  }
}

}  // namespace

std::string label_of(const GroupName& group) {
  if (group.grouping == Grouping::user) {
    if (group.number == kOtherUser) return std::string(kOtherName);
    return group.number == kNone ? "(no owner)" : fmt::format("uid {}", group.number);
  }
  if (!group.name.empty()) return printable(group.name);
  return group.grouping == Grouping::file ? "(no file)" : "(no owner)";
}

Listing::Listing(const Sheet& sheet, View view, Order order, const std::optional<GroupName>& within)
    : width_(sheet.width) {
  static_assert(raw(View::users) == raw(Grouping::user));
  if (view == View::devices) {
    list_disks(sheet);
  } else if (view == View::delays) {
    list_delays(sheet);
  } else {
    list_groups(sheet, Grouping{raw(view)}, order, within);
  }
}

void Listing::list_groups(const Sheet& sheet, Grouping grouping, Order order,
                          const std::optional<GroupName>& within) {
  constexpr std::array<std::string_view, 6> kNames{"PROGRAM", "THREAD", "FILE",
                                                   "FOLDER",  "CGROUP", "USER"};
  const bool has_id = grouping == Grouping::program || grouping == Grouping::thread;
  // These ten are in the order of Order.
  columns_ = {{"READ"},
              {"WRITE"},
              {.heading = "DATA", .spare = 6},
              {.heading = "JRNL", .spare = 3},
              {.heading = "META", .spare = 4},
              {.heading = "AMPL", .spare = 5},
              {.heading = "FLUSH", .spare = 7},
              {.heading = "CALLS", .spare = 9},
              {.heading = "MEAN", .spare = 8},
              {.heading = "MAX", .spare = 1}};
  if (order != Order::disk) columns_[raw(order) - 1].spare = 0;
  columns_.push_back(has_id ? Column{grouping == Grouping::program ? "PID" : "TID", 7, false, 2}
                            : Column{"MOSTLY BY", 10, true, 2});
  columns_.push_back(
      {kNames[raw(grouping)], has_id ? 15U : (grouping == Grouping::user ? 9U : 27U), true});

  std::vector<Group> groups = groups_of(sheet.tally, grouping, within);
  std::erase_if(groups, [](const Group& group) {
    return group.figures.usage.idle() && group.figures.flushes == 0;
  });
  std::ranges::stable_sort(groups, std::ranges::greater{}, [&](const Group& group) {
    return std::pair(figure_of(group.figures, order), group.figures.usage.weight());
  });
  for (const Group& group : groups) subjects_.emplace_back(group.name);
  cells_of_ = [sheet, groups = std::move(groups)](std::size_t row) {
    const Group& group = groups[row];
    const Figures& figures = group.figures;
    const Flow& written = figures.usage.written;
    const auto size_of = [&](IoClass io_class) {
      return sheet.tally.trace.source.tells_causes ? sheet.size(written.of(io_class)) : "-";
    };
    return std::vector<std::string>{sheet.size(figures.usage.read.disk()),
                                    sheet.size(written.disk()),
                                    size_of(IoClass::data),
                                    size_of(IoClass::journal),
                                    size_of(IoClass::metadata),
                                    Sheet::amplification(figures),
                                    sheet.count(figures.flushes),
                                    sheet.count(figures.usage.calls),
                                    Sheet::time(mean_of(figures.time, figures.timed_calls)),
                                    Sheet::time(figures.longest),
                                    identity_of(group),
                                    label_of(group.name)};
  };
}

void Listing::list_disks(const Sheet& sheet) {
  columns_ = {{"READ"},
              {"WRITE"},
              {.heading = "R.OPS", .spare = 4},
              {.heading = "W.OPS", .spare = 5},
              {.heading = "FLUSH", .spare = 3},
              {.heading = "QUEUE", .spare = 2},
              {.heading = "MEAN", .spare = 6},
              {.heading = "MAX", .spare = 1},
              {"BUSY"},
              {"DISK", 9, true}};
  std::vector<std::pair<std::string, DiskLoad>> disks;
  for (const auto& [disk, load] : sheet.tally.disks) disks.emplace_back(disk.name, load);
  std::ranges::sort(disks, [](const auto& a, const auto& b) {
    return std::pair(b.second.weight(), a.first) < std::pair(a.second.weight(), b.first);
  });
  subjects_.resize(disks.size());
  cells_of_ = [sheet, disks = std::move(disks)](std::size_t row) {
    const auto& [disk, load] = disks[row];
    const Nanos length = sheet.tally.interval.length();
    return std::vector<std::string>{
        sheet.size(load.read), sheet.size(load.written), sheet.count(load.reads),
        sheet.count(load.writes), sheet.count(load.flushes),
        show_short_count(static_cast<double>(load.time) / static_cast<double>(length)),
        Sheet::time(mean_of(load.time, load.timed)), Sheet::time(load.longest),
        // A request counts when it ends, with the time that it spent in earlier intervals.
        show_share(std::min(load.busy, length), length),
        printable(disk) + (load.failed > 0 ? fmt::format(" ({} FAILED)", load.failed) : "")};
  };
}

void Listing::list_delays(const Sheet& sheet) {
  columns_ = {{"LOST"},
              {"PROGRAM", 15, true},
              {"TO", 15, true},
              {"REASON", 8, true, 1},
              {"MOSTLY FOR ITS FILE", 19, true}};
  std::vector<std::pair<DelayPair, DelayTime>> delays(sheet.tally.delays.begin(),
                                                      sheet.tally.delays.end());
  std::ranges::sort(delays, [](const auto& a, const auto& b) {
    return std::tie(b.second.time, a.first) < std::tie(a.second.time, b.first);
  });
  for (const auto& [pair, lost] : delays)
    subjects_.emplace_back(GroupName{Grouping::program, pair.victim});
  cells_of_ = [delays = std::move(delays)](std::size_t row) {
    const auto& [pair, lost] = delays[row];
    std::string culprit = pair.by_itself ? "itself" : printable(pair.culprit);
    if (culprit.empty()) culprit = pair.reason == DelayReason::worker ? "-" : "(unknown)";
    return std::vector<std::string>{Sheet::time(lost.time), printable(pair.victim), culprit,
                                    std::string(name(pair.reason)),
                                    lost.path.empty() ? "-" : printable(lost.path)};
  };
}

std::vector<bool> Listing::columns_that_fit() const {
  std::vector<bool> shown(columns_.size(), true);
  std::size_t needed = columns_.size() - 1;
  for (const Column& column : columns_) needed += column.width;
  while (needed > width_) {
    std::size_t next = 0;
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      if (shown[i] && columns_[i].spare > columns_[next].spare) next = i;
    }
    if (columns_[next].spare == 0) break;
    shown[next] = false;
    needed -= columns_[next].width + 1;
  }
  return shown;
}

std::vector<std::string> Listing::lines(std::size_t first, std::size_t count) const {
  if (size() == 0) return {};
  const std::vector<bool> shown = columns_that_fit();
  const auto line_of = [&](const std::vector<std::string>& cells) {
    std::string line;
    for (std::size_t i = 0; i + 1 < cells.size(); ++i) {
      if (!shown[i]) continue;
      const std::size_t width = columns_[i].width;
      line += columns_[i].is_name
                  ? fmt::format("{:{}} ", width_ == kAnyWidth ? cells[i] : shorten(cells[i], width),
                                width)
                  : fmt::format("{:>{}} ", cells[i], width);
    }
    constexpr std::size_t kLeastRoom = 4;
    return line +
           shorten(cells.back(), std::max(width_ - std::min(width_, columns_of(line)), kLeastRoom));
  };
  std::vector<std::string> headings;
  headings.reserve(columns_.size());
  for (const Column& column : columns_) headings.emplace_back(column.heading);
  std::vector<std::string> lines{line_of(headings)};
  for (std::size_t row = first; row < size() && row - first < count; ++row)
    lines.push_back(line_of(cells_of_(row)));
  return lines;
}

}  // namespace iopro::top
