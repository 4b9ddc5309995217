// gnuplot draws the first frame, with the axes and keys. The others only paint cells and a bar of
// time into it.
#include <cmath>
#include <future>

#include "exporters/views/plot/drawings.h"
#include "exporters/views/plot/gif.h"
#include "profiler-core/error.h"

namespace iopro::plot {
namespace {

constexpr int kFrames = kMovieSize.columns;
constexpr int kCentiseconds = 10;

// In pixels.
constexpr int kBarTop = 44;
constexpr int kBarHeight = 8;
constexpr int kAboveMap = 32;
constexpr int kBelowMap = 48;

// What was touched fades through these shades of its colour, and keeps the last.
constexpr std::array kShades{1.0, 0.7, 0.49, 0.34, 0.24, 0.15};
constexpr std::uint8_t kBarColour = kColours * kShades.size();

std::vector<Pixel> palette() {
  std::vector<Pixel> all;
  for (std::size_t colour = 0; colour < kColours; ++colour) {
    for (const double shade : kShades) all.push_back(tint(colour_of(colour), shade));
  }
  all.push_back(colour_of(kColours - 1));
  return all;
}

Box cell_of(Box whole, int column, int columns, int row, int rows) {
  const auto x = [&](int at) { return whole.left + (whole.right - whole.left) * at / columns; };
  const auto y = [&](int at) { return whole.top + (whole.bottom - whole.top) * at / rows; };
  return {x(column), y(row), x(column + 1), y(row + 1)};
}

// A disk as a rectangle, whose sectors run left to right and then downwards, as text does.
struct Screen {
  const DiskMap& map;
  std::string title;
  Box box;
};

class Movie {
 public:
  Movie(const Bins& bins, const Options& options)
      : bins_(bins),
        // Video needs even sizes.
        width_(options.width / 2 * 2),
        bar_{kLeftMargin, kBarTop, width_ - kKeyWidth, kBarTop + kBarHeight},
        height_(bar_.bottom) {
    constexpr int kTallestGif = 65535;
    const int map_height = (bar_.right - bar_.left) * kMovieRows / kMovieColumns / 2 * 2;
    for (const TraceBins& trace : bins.traces) {
      const std::string& title = bins.traces.size() == 1 ? options.title : trace.name;
      for (const DiskMap& map : trace.maps) {
        const int top = height_ + kAboveMap;
        screens_.push_back({map,
                            fmt::format("{}: {}", title, map.name),
                            {bar_.left, top, bar_.right, top + map_height}});
        height_ = top + map_height + kBelowMap;
      }
    }
    if (screens_.empty()) throw Error("the trace has no requests for a disk map");
    if (height_ > kTallestGif) throw Error("{} disks need a smaller --width", screens_.size());
  }

  void draw_first_frame(Script& script) const {
    script.begin(fmt::format("gif size {},{}", width_, height_));
    script.line("set multiplot; set border 15; set format xy '%.10g'; set format x2 '%.10g'");
    draw_bar(script);
    script.line("set key at graph 1.005,1 left top");
    for (const Screen& screen : screens_) draw_axes(script, screen);
    script.line("unset multiplot; unset output");
    script.run();
  }

  std::vector<Frame> frames() const {
    std::vector<Frame> all(kFrames);
    for (int frame = 0; frame < kFrames; ++frame) {
      all[frame].push_back({cell_of(bar_, frame, kFrames, 0, 1), kBarColour});
    }
    for (const Screen& screen : screens_) {
      for (int cell = 0; cell < kMovieSize.rows; ++cell) paint(all, screen, cell);
    }
    return all;
  }

 private:
  static void paint(std::vector<Frame>& frames, const Screen& screen, int cell) {
    const Box box =
        cell_of(screen.box, cell % kMovieColumns, kMovieColumns, cell / kMovieColumns, kMovieRows);
    std::size_t colour = 0;
    std::size_t shade = kShades.size();
    for (int frame = 0; frame < kFrames; ++frame, ++shade) {
      if (const DiskMap::Cell& now = screen.map.at(frame, cell); now.bytes != 0) {
        colour = now.colour;
        shade = 0;
      }
      if (shade >= kShades.size()) continue;
      frames[frame].push_back({box, static_cast<std::uint8_t>(colour * kShades.size() + shade)});
    }
  }

  // Puts the next plot's border around `box`, with a pixel to spare for gnuplot's rounding.
  void surround(Script& script, Box box) const {
    const auto x = [&](int pixel) { return 1.0 * pixel / width_; };
    const auto y = [&](int pixel) { return (height_ - 1.0 - pixel) / height_; };
    script.line("set margins at screen {}, at screen {}, at screen {}, at screen {}",
                x(box.left - 2), x(box.right + 1), y(box.bottom + 1), y(box.top - 2));
  }

  void draw_bar(Script& script) const {
    const Unit unit = time_unit(bins_.time.high);
    surround(script, bar_);
    script.line("unset xtics; unset ytics; set x2tics {}", kTics);
    script.line("set x2range [{:.17e}:{:.17e}]; set x2label 'time ({})'",
                bins_.time.low / unit.size, bins_.time.high / unit.size, unit.name);
    script.line("plot [0:1] [0:1] NaN");
    script.line("unset x2tics; unset x2label; set xtics {0}; set ytics {0}", kTics);
  }

  void draw_axes(Script& script, const Screen& screen) const {
    const Axis& sectors = screen.map.sectors;
    const double bytes = (sectors.high - sectors.low) * kSectorBytes;
    const Unit unit = size_unit(bytes);
    const Unit row_unit = size_unit(bytes / kMovieRows);
    surround(script, screen.box);
    script.line("set label 1 {} at graph 0,1 offset 0,0.8 font 'sans,11'", literal(screen.title));
    script.line("set xrange [0:{:e}]; set xlabel 'offset in the row ({})'",
                bytes / kMovieRows / row_unit.size, row_unit.name);
    script.line("set yrange [{:.17e}:{:.17e}]; set ylabel 'offset ({})'",
                sectors.high * kSectorBytes / unit.size, sectors.low * kSectorBytes / unit.size,
                unit.name);
    script.line("plot NaN{}", Script::key_entries(screen.map, bins_.colours));
  }

  const Bins& bins_;
  int width_;
  Box bar_;
  int height_;
  std::vector<Screen> screens_;
};

}  // namespace

std::string draw_movie(const Bins& bins, const Options& options, Script& script,
                       int script_output) {
  const Movie movie(bins, options);
  auto encoded = std::async(
      std::launch::async, [&] { return encode_frames(movie.frames(), palette(), kCentiseconds); });
  movie.draw_first_frame(script);
  return make_animation(script_output, encoded.get());
}

}  // namespace iopro::plot
