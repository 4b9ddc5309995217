#include "exporters/views/top/terminal.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <sys/mman.h>
#include <unistd.h>

#include <clocale>
#include <cstdlib>

#include "exporters/format/text_table.h"
#include "profiler-core/error.h"

namespace iopro::top {
namespace {

constexpr short kSelectedColors = 1;
constexpr short kAlarmColors = 2;

attr_t attributes_of(Style style) {
  switch (style) {
    case Style::plain:
      return A_NORMAL;
    case Style::strong:
      return A_BOLD;
    case Style::heading:
      return A_REVERSE;
    case Style::selected:
      return has_colors() ? COLOR_PAIR(kSelectedColors) : A_BOLD | A_UNDERLINE;
    case Style::alarm:
      return A_BOLD | (has_colors() ? COLOR_PAIR(kAlarmColors) : A_REVERSE);
  }
  return A_NORMAL;
}

void draw_line(int row, const Line& line, std::size_t room) {
  move(row, 0);
  for (const Span& span : line) {
    const std::string_view text = front_of(span.text, room);
    attrset(static_cast<int>(attributes_of(span.style)));
    addnstr(text.data(), static_cast<int>(text.size()));
    room -= columns_of(text);
  }
  if (!line.empty() &&
      (line.back().style == Style::heading || line.back().style == Style::selected))
    addstr(std::string(room, ' ').c_str());
}

}  // namespace

bool has_terminal() {
  const char* type = std::getenv("TERM");
  return ::isatty(STDIN_FILENO) != 0 && ::isatty(STDOUT_FILENO) != 0 && type != nullptr &&
         *type != 0 && std::string_view(type) != "dumb";
}

Terminal::Terminal() {
  // All of iopro's text is UTF-8, whatever the locale.
  std::setlocale(LC_CTYPE, "C.UTF-8");
  screen_ = newterm(nullptr, stdout, stdin);
  if (screen_ == nullptr) {
    throw Error("this machine has no description of the terminal '{}': set TERM, or use --batch",
                std::getenv("TERM"));
  }
  constexpr int kEscapeMs = 50;
  cbreak();
  noecho();
  keypad(stdscr, true);
  set_escdelay(kEscapeMs);
  curs_set(0);
  if (has_colors()) {
    start_color();
    use_default_colors();
    init_pair(kSelectedColors, COLOR_BLACK, COLOR_CYAN);
    init_pair(kAlarmColors, COLOR_WHITE, COLOR_RED);
  }
  draw({{{"Starting.."}}});
  try {
    guardian_.emplace([] {}, [] { endwin(); });
    if (::isatty(STDERR_FILENO) != 0) {
      held_back_ = Descriptor(::memfd_create("messages", MFD_CLOEXEC));
      standard_error_ = duplicate(STDERR_FILENO);
      ::dup2(held_back_.get(), STDERR_FILENO);
    }
  } catch (...) {
    endwin();
    throw;
  }
  sigemptyset(&screen_signals_);
  sigaddset(&screen_signals_, SIGWINCH);
  sigaddset(&screen_signals_, SIGTSTP);
  ::pthread_sigmask(SIG_BLOCK, &screen_signals_, nullptr);
}

Terminal::~Terminal() {
  endwin();
  guardian_.reset();
  delscreen(screen_);
  if (!held_back_) return;
  ::dup2(standard_error_.get(), STDERR_FILENO);
  ::lseek(held_back_.get(), 0, SEEK_SET);
  attempt([&] { copy_rest(held_back_.get(), "messages", STDERR_FILENO, "standard error"); });
}

void Terminal::adopt() const { ::pthread_sigmask(SIG_UNBLOCK, &screen_signals_, nullptr); }

ScreenSize Terminal::size() {
  return {static_cast<std::size_t>(COLS), static_cast<std::size_t>(LINES)};
}

void Terminal::draw(const std::vector<Line>& lines) {
  erase();
  const auto [width, height] = size();
  for (std::size_t row = 0; row < std::min(lines.size(), height); ++row)
    draw_line(static_cast<int>(row), lines[row], width);
  refresh();
}

std::optional<int> Terminal::next_key(std::chrono::milliseconds timeout_ms) {
  timeout(static_cast<int>(timeout_ms.count()));
  switch (const int key = getch()) {
    case ERR:
      return reader_has_left(STDIN_FILENO) ? std::optional<int>(kHungUp) : std::nullopt;
    case KEY_ENTER:
      return kEnter;
    case KEY_UP:
      return kUp;
    case KEY_DOWN:
      return kDown;
    case KEY_LEFT:
      return kLeft;
    case KEY_RIGHT:
      return kRight;
    case KEY_PPAGE:
      return kPageUp;
    case KEY_NPAGE:
      return kPageDown;
    case KEY_HOME:
      return kHome;
    case KEY_END:
      return kEnd;
    case KEY_BACKSPACE:
      return kBackspace;
    case KEY_BTAB:
      return kBackTab;
    case KEY_RESIZE:
      return kResized;
    default:
      return key;
  }
}

}  // namespace iopro::top
