// What is on the screen, and what each key does to it.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exporters/views/top/playback.h"
#include "exporters/views/top/terminal.h"

namespace iopro::top {

class Browser {
 public:
  Browser(const TopOptions& options, Playback& playback)
      : options_(options), playback_(playback), order_(options.order), levels_{{options.view}} {}

  // False once the user quits.
  bool press(int key);
  // Moves on to a new interval if there is one, and says whether the screen has changed.
  bool refresh();
  std::vector<Line> lines(ScreenSize size);

 private:
  using Clock = std::chrono::steady_clock;

  // A listing that the user has opened.
  struct Level {
    View view{};
    std::optional<GroupName> within;
    std::size_t row = 0;
    std::size_t first_shown = 0;
    // The cursor stays with this group as it changes rank. Without one, it stays on its row.
    std::optional<GroupName> followed;
  };
  // An explanation or the help, in front of the listing.
  struct Text {
    std::string title;
    std::vector<std::string> lines;
    std::size_t first_shown = 0;
  };

  Sheet sheet(std::size_t width) const;
  Listing listing(std::size_t width) const;
  std::optional<GroupName> chosen() const;
  void take_frame();
  void switch_view(int step_from_first);
  void move_by(std::ptrdiff_t rows);
  void open();
  void explain();
  void go_back();
  void toggle_pause();
  void step();
  void show_text(std::string title, std::string_view text);
  Line title_line(std::size_t width) const;
  Line tabs_line() const;
  Line keys_line() const;
  void add_text(std::vector<Line>& lines, std::size_t room);
  void add_listing(std::vector<Line>& lines, std::size_t width, std::size_t room);

  const TopOptions& options_;
  Playback& playback_;
  Frame frame_;
  Order order_;
  std::vector<Level> levels_;
  std::optional<Text> text_;
  bool is_paused_ = false;
  bool shows_totals_ = false;
  bool is_at_end_ = false;
  std::size_t page_ = 1;
  std::int64_t allowed_ = 1;  // the last interval of a trace that has been asked for
  Clock::time_point next_step_;
};

}  // namespace iopro::top
