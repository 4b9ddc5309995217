// The whole of a terminal's screen, by way of ncurses.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/sources/control/guardian.h"

struct screen;

namespace iopro::top {

enum class Style : std::uint8_t { plain, strong, heading, selected, alarm };
struct Span {
  std::string text;  // safe on a terminal
  Style style = Style::plain;
};
// A line that ends in a heading or a selection has that style up to the edge.
using Line = std::vector<Span>;

struct ScreenSize {
  std::size_t width = 0;
  std::size_t height = 0;
};

// Other keys are their own character.
enum Key : int {
  kEnter = '\n',
  kEscape = 27,
  kUp = 0x1000,
  kDown,
  kLeft,
  kRight,
  kPageUp,
  kPageDown,
  kHome,
  kEnd,
  kBackspace,
  kBackTab,
  kResized,
  kHungUp,
};

// Whether standard input and output are a terminal that can show a full screen.
bool has_terminal();

class Terminal {
 public:
  // Make it before any thread starts. It forks a Guardian, which puts the terminal back even if
  // this process is killed. What goes to standard error meanwhile is shown afterwards.
  Terminal();
  Terminal(const Terminal&) = delete;
  Terminal& operator=(const Terminal&) = delete;
  ~Terminal();

  // Called by the one thread that will draw and read keys. ncurses' handlers for a resize and for
  // Ctrl-Z then run only on that thread.
  void adopt() const;

  static ScreenSize size();
  static void draw(const std::vector<Line>& lines);
  static std::optional<int> next_key(std::chrono::milliseconds timeout);

 private:
  screen* screen_ = nullptr;
  sigset_t screen_signals_{};
  Descriptor standard_error_;
  Descriptor held_back_;
  std::optional<Guardian> guardian_;
};

}  // namespace iopro::top
