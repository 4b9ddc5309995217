#include "vcd/save_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "exporters/format/units.h"
#include "profiler-core/io/text.h"

namespace iopro::vcd {
namespace {

using timeline::Group;
using timeline::Track;

// The flags of a trace, from GTKWave's analyzer.h.
constexpr unsigned kDecimal = 1U << 2;
constexpr unsigned kBlank = 1U << 9;
constexpr unsigned kCollapsed = 1U << 12;
constexpr unsigned kAnalogStep = 1U << 15;
constexpr unsigned kFullScale = 1U << 19;
constexpr unsigned kClosed = 1U << 22;
constexpr unsigned kGroupBegin = 1U << 23;
constexpr unsigned kGroupEnd = 1U << 24;

constexpr int kWindowWidth = 1420;
constexpr int kWindowHeight = 850;
constexpr int kNamesWidth = 300;
constexpr double kWavePixels = kWindowWidth - kNamesWidth - 60;
constexpr double kPixelsPerFrame = 200;  // a zoom of -N puts 2^N time units in a frame

// So that the whole stack fits on the screen.
constexpr int kMostOpenOfAKind = 3;
constexpr int kMostOpenLanes = 3;

// An analog trace has no axis, so its name gives the scale.
std::string number_title(const Signal& signal) {
  const bool is_rate = signal.track == Track::read_rate || signal.track == Track::write_rate;
  std::string peak = is_level(signal.track) ? show_size(signal.peak) : show_count(signal.peak);
  // GTKWave hides all of a name up to its last full stop, so this is a look-alike.
  if (const auto stop = peak.find('.'); stop != peak.npos) peak.replace(stop, 1, "\u2024");
  return fmt::format("{} (max {}{})", signal.name, peak, is_rate ? "/s" : "");
}

class Layout {
 public:
  std::string text;

  void comment(std::string_view words, unsigned flags = 0) {
    text += fmt::format("@{:x}\n-{}\n", flags | kBlank, words);
  }

  template <typename Body>
  void group(std::string_view title, bool open, Body body) {
    const unsigned closed = open ? 0 : kClosed;
    comment(title, kGroupBegin | closed);
    body();
    comment("", kGroupEnd | closed | (open ? 0 : kCollapsed));
  }

  void scope(const Scope& scope, bool open) {
    group(scope.title, open, [&] {
      std::vector<const Signal*> spare;
      std::array<int, timeline::kTracks> shown{};
      for (const Signal* each : scope.signals()) {
        int& lanes = shown[raw(each->track)];
        if (lanes == 0 || (each->in_view && lanes < kMostOpenLanes)) {
          signal(scope, *each);
          ++lanes;
        } else {
          spare.push_back(each);
        }
      }
      if (spare.empty()) return;
      group("more lanes", false, [&] {
        for (const Signal* each : spare) signal(scope, *each);
      });
    });
  }

 private:
  void signal(const Scope& scope, const Signal& signal) {
    text += signal.is_number ? fmt::format("@{:x}\n+{{{}}} ", kDecimal | kAnalogStep | kFullScale,
                                           number_title(signal))
                             : "@0\n";
    text += fmt::format("iopro.{}.{}\n", scope.name, signal.name);
  }
};

}  // namespace

std::string save_file(const Signals& signals, const View& view, const std::filesystem::path& dump,
                      const std::filesystem::path& own_path) {
  Layout layout;
  // With both, GTKWave finds the dump after the two are moved. A line has no escapes.
  if (printable(dump.native()) == dump.native()) {
    layout.text =
        fmt::format("[dumpfile] \"{}\"\n[savefile] \"{}\"\n", dump.native(), own_path.native());
  }
  const double frame = static_cast<double>(view.to - view.from) / kWavePixels * kPixelsPerFrame;
  layout.text += fmt::format(
      "[timestart] {}\n[size] {} {}\n*{:.6f} -1\n[treeopen] iopro.\n[sst_width] 1\n"
      "[signals_width] {}\n[sst_expanded] 0\n",
      view.from, kWindowWidth, kWindowHeight, -std::log2(std::max(frame, 1.0)), kNamesWidth);
  if (!view.caption.empty()) layout.comment(view.caption);

  std::array<int, raw(Group::Kind::overall) + 1> opened{};
  std::vector<const Scope*> rest;
  for (const Scope& scope : signals.scopes()) {
    const bool active = std::ranges::any_of(scope.signals(), &Signal::in_view);
    if (scope.kind == Group::Kind::overall ||
        (active && opened[raw(scope.kind)]++ < kMostOpenOfAKind)) {
      layout.scope(scope, true);
    } else {
      rest.push_back(&scope);
    }
  }
  for (const Scope* scope : rest) layout.scope(*scope, false);
  return layout.text;
}

}  // namespace iopro::vcd
