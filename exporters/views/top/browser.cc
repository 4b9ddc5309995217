#include "exporters/views/top/browser.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "exporters/format/text_table.h"
#include "exporters/views/top/overview.h"
#include "exporters/views/top/slowest.h"

namespace iopro::top {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kHelp =
    R"(1 to 8, Tab   programs, threads, files, folders, cgroups, users, disks, delays
Up, Down      choose a row; also j, k, Page Up, Page Down, Home and End
Enter         go down to the row's files, and from a file to its slowest call
e             explain the row's slowest call
Esc           go back; also Left and Backspace
s, S          sort by the next column, or the one before; also > and <
t             totals since the start, or rates in the last interval
Space         pause, or go on; also p
n             go on by one interval, and pause
q             quit

READ, WRITE   bytes that the disks moved for it, whoever submitted them
DATA          of WRITE: file contents. JRNL is the journal, META is metadata
AMPL          bytes written to the disks for each byte that programs wrote
FLUSH         flushes of a disk's cache that it asked for
CALLS         its calls. MEAN and MAX are their time on storage
QUEUE, BUSY   a disk's mean number of requests, and its share of time with any
K, M, G       powers of 1,024 in sizes, and of 1,000 in counts)";

}  // namespace

Sheet Browser::sheet(std::size_t width) const {
  return shows_totals_ ? Sheet{*frame_.totals, Amounts::in_all, width}
                       : Sheet{*frame_.interval, Amounts::per_second, width};
}

Listing Browser::listing(std::size_t width) const {
  return {sheet(width), levels_.back().view, order_, levels_.back().within};
}

std::optional<GroupName> Browser::chosen() const {
  if (frame_.number == 0) return {};
  const Listing rows = listing(kAnyWidth);
  return levels_.back().row < rows.size() ? rows.subject(levels_.back().row) : std::nullopt;
}

// While paused, the totals must be those of the same moment, in case the user turns to them.
void Browser::take_frame() {
  frame_ = playback_.frame(shows_totals_ || is_paused_);
  next_step_ = Clock::now() + 1s;
}

bool Browser::refresh() {
  const bool has_ended = playback_.has_ended();
  bool changed = false;
  if (playback_.number() != frame_.number && (!is_paused_ || frame_.number < allowed_)) {
    take_frame();
    changed = true;
  }
  if (options_.is_live) return changed;
  if (!is_paused_ && !text_ && frame_.number == allowed_ && Clock::now() >= next_step_)
    playback_.allow(++allowed_);
  return std::exchange(is_at_end_, has_ended) != has_ended || changed;
}

void Browser::toggle_pause() {
  is_paused_ = !is_paused_;
  if (!is_paused_) return;
  playback_.allow(std::max<std::int64_t>(frame_.number, 1));
  take_frame();
  allowed_ = std::max<std::int64_t>(frame_.number, 1);
}

void Browser::step() {
  if (!is_paused_) toggle_pause();
  allowed_ = (options_.is_live ? frame_.number : allowed_) + 1;
  playback_.allow(allowed_);
}

void Browser::switch_view(int step_from_first) {
  const int views = kSections.size();
  levels_ = {{static_cast<View>((step_from_first + views) % views)}};
  text_.reset();
}

void Browser::move_by(std::ptrdiff_t rows) {
  const auto moved = [&](std::size_t from, std::size_t count) {
    return static_cast<std::size_t>(std::clamp<std::ptrdiff_t>(
        static_cast<std::ptrdiff_t>(from) + rows, 0,
        std::max<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(count) - 1, 0)));
  };
  if (text_) {
    text_->first_shown = moved(text_->first_shown, text_->lines.size());
  } else if (frame_.number > 0) {
    Level& level = levels_.back();
    const Listing all = listing(kAnyWidth);
    level.row = moved(level.row, all.size());
    level.followed.reset();
    if (level.row > 0 && level.view != View::delays) level.followed = all.subject(level.row);
  }
}

void Browser::open() {
  if (text_) return;
  if (levels_.back().view == View::files) return explain();
  playback_.want_steps();
  if (const std::optional<GroupName> group = chosen()) levels_.push_back({View::files, group});
}

void Browser::explain() {
  const std::optional<GroupName> wanted = text_ ? std::nullopt : chosen();
  if (!wanted) return;
  playback_.want_steps();
  for (const Group& group :
       groups_of(sheet(kAnyWidth).tally, wanted->grouping, levels_.back().within)) {
    if (group.name == *wanted)
      show_text("The slowest call of " + label_of(*wanted), explanation_of(group.figures));
  }
}

void Browser::go_back() {
  if (text_) {
    text_.reset();
  } else if (levels_.size() > 1) {
    levels_.pop_back();
  }
}

void Browser::show_text(std::string title, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  text_ = {std::move(title), absl::StrSplit(std::string(text), '\n')};
}

bool Browser::press(int key) {
  constexpr std::ptrdiff_t kAllRows = 1 << 30;
  const int view = raw(levels_.front().view);
  const auto sort_by_next = [&](std::size_t step) {
    order_ = static_cast<Order>((raw(order_) + step) % kOrders.size());
  };
  if (key >= '1' && key < '1' + std::ssize(kSections)) switch_view(key - '1');
  switch (key) {
    case 'q':
    case kHungUp:
      return false;
    case '\t':
    case kBackTab:
      switch_view(key == kBackTab ? view - 1 : view + 1);
      break;
    case kUp:
    case 'k':
      move_by(-1);
      break;
    case kDown:
    case 'j':
      move_by(1);
      break;
    case kPageUp:
    case kPageDown:
      move_by(static_cast<std::ptrdiff_t>(page_) * (key == kPageUp ? -1 : 1));
      break;
    case kHome:
    case kEnd:
      move_by(key == kHome ? -kAllRows : kAllRows);
      break;
    case kEnter:
    case kRight:
      open();
      break;
    case 'e':
      explain();
      break;
    case kEscape:
    case kLeft:
    case kBackspace:
      go_back();
      break;
    case 's':
    case '>':
      sort_by_next(1);
      break;
    case 'S':
    case '<':
      sort_by_next(kOrders.size() - 1);
      break;
    case 't':
      shows_totals_ = !shows_totals_;
      if (!frame_.totals) take_frame();
      break;
    case ' ':
    case 'p':
      toggle_pause();
      break;
    case 'n':
      step();
      break;
    case '?':
    case 'h':
      show_text("Keys and columns", kHelp);
      break;
    default:
      break;
  }
  return true;
}

Line Browser::title_line(std::size_t width) const {
  const Sheet figures = sheet(width);
  const Interval& interval = figures.tally.interval;
  const std::string title = title_of(figures, options_.is_live);
  const std::string state = is_at_end_ ? "  [end]" : (is_paused_ ? "  [paused]" : "");
  const std::string loss = loss_of(interval, frame_.lost_in_all);
  const std::size_t room = width - std::min(width, state.size() + loss.size() + 1);
  return {{std::string(front_of(title, room)), Style::strong},
          {state + std::string(room - std::min(room, title.size()) + 1, ' '), Style::strong},
          {loss, interval.has_gap ? Style::alarm : Style::plain}};
}

Line Browser::tabs_line() const {
  constexpr std::array<std::string_view, kSections.size()> kTabs{
      "programs", "threads", "files", "folders", "cgroups", "users", "disks", "delays"};
  if (const std::optional<GroupName>& group = levels_.back().within)
    return {{"The files of " + label_of(*group), Style::strong}};
  Line line;
  for (std::size_t tab = 0; tab < kTabs.size(); ++tab) {
    line.push_back({fmt::format("{} {}", tab + 1, kTabs[tab]),
                    tab == raw(levels_.back().view) ? Style::selected : Style::plain});
    line.push_back({"  "});
  }
  return line;
}

Line Browser::keys_line() const {
  std::vector<std::pair<std::string, std::string>> keys;
  const View view = levels_.back().view;
  if (text_ || levels_.size() > 1) keys.emplace_back("Esc", "back");
  if (!text_) {
    if (view != View::files && view != View::devices) keys.emplace_back("Enter", "files");
    if (view != View::devices) keys.emplace_back("e", "explain");
    if (view < View::devices) keys.emplace_back("s", fmt::format("by {}", kOrders[raw(order_)]));
    keys.emplace_back("t", shows_totals_ ? "rates" : "totals");
    keys.emplace_back("Space", is_paused_ ? "go on" : "pause");
    keys.emplace_back("?", "help");
  }
  keys.emplace_back("q", "quit");
  Line line;
  for (const auto& [key, action] : keys) {
    line.push_back({key, Style::strong});
    line.push_back({' ' + action + "  "});
  }
  return line;
}

void Browser::add_text(std::vector<Line>& lines, std::size_t room) {
  const std::size_t count = text_->lines.size();
  std::size_t& first = text_->first_shown;
  first = std::min(first, count - std::min(count, room));
  const std::size_t end = std::min(count, first + room);
  lines.push_back({{text_->title + (end < count ? "  (Down for more)" : ""), Style::heading}});
  for (std::size_t at = first; at < end; ++at) lines.push_back({{text_->lines[at]}});
}

void Browser::add_listing(std::vector<Line>& lines, std::size_t width, std::size_t room) {
  const Listing rows = listing(width);
  if (rows.size() == 0) {
    lines.push_back({{shows_totals_ ? "Nothing so far." : "Nothing in this interval."}});
    return;
  }
  Level& level = levels_.back();
  for (std::size_t row = 0; level.followed && row < rows.size(); ++row) {
    if (rows.subject(row) == level.followed) level.row = row;
  }
  level.row = std::min(level.row, rows.size() - 1);
  const std::size_t first = std::min(level.first_shown, rows.size() - std::min(rows.size(), room));
  level.first_shown = std::clamp(first, level.row + 1 - std::min(level.row + 1, room), level.row);
  std::vector<std::string> texts = rows.lines(level.first_shown, room);
  for (std::size_t at = 0; at < texts.size(); ++at) {
    const Style style = at == level.row - level.first_shown + 1 ? Style::selected : Style::plain;
    lines.push_back({{std::move(texts[at]), at == 0 ? Style::heading : style}});
  }
}

std::vector<Line> Browser::lines(ScreenSize size) {
  constexpr std::size_t kRoomForOverview = 12;
  constexpr std::size_t kLinesForEachDisk = 8;
  const auto [width, height] = size;
  std::vector<Line> lines;
  if (frame_.number == 0 && !text_) {
    lines.push_back({{options_.is_live ? "Waiting for the first interval.." : "Reading.."}});
  } else if (!text_) {
    lines.push_back(title_line(width));
    if (height >= kRoomForOverview) {
      for (std::string& text : overview_of(sheet(width))) lines.push_back({{std::move(text)}});
    }
    if (height >= 2 * kLinesForEachDisk && levels_.back().view != View::devices) {
      Style style = Style::heading;
      for (std::string& text :
           Listing(sheet(width), View::devices).lines(0, height / kLinesForEachDisk))
        lines.push_back({{std::move(text), std::exchange(style, Style::plain)}});
    }
    if (height >= kRoomForOverview) lines.emplace_back();
    lines.push_back(tabs_line());
  }
  // Besides its rows, there are a heading and the keys.
  page_ = std::max(height, lines.size() + 3) - lines.size() - 2;
  if (text_) {
    add_text(lines, page_);
  } else if (frame_.number > 0) {
    add_listing(lines, width, page_);
  }
  lines.resize(std::max(lines.size(), height - 1));
  lines.push_back(keys_line());
  return lines;
}

}  // namespace iopro::top
