#include <cmath>

#include "exporters/plot/drawings.h"
#include "profiler-core/error.h"

namespace iopro::plot {
namespace {

// A disk as a rectangle that is read like a page. What was touched fades, but leaves a trace.
class Screen {
 public:
  Screen(const DiskMap& map, std::string title, std::span<const std::string> colours)
      : map_(map),
        title_(std::move(title)),
        key_(Script::key_entries(map, colours)),
        spots_(map.sectors.count) {}

  void draw(Script& script, int frame) {
    constexpr double kFade = 0.7;
    constexpr double kFaintest = 0.15;
    std::vector<Pixel> pixels;
    for (int cell = 0; cell < map_.sectors.count; ++cell) {
      Spot& spot = spots_[cell];
      const DiskMap::Cell& now = map_.at(frame, cell);
      if (spot.strength != 0) spot.strength = std::max(spot.strength * kFade, kFaintest);
      if (now.bytes != 0) spot = {colour_of(now.colour), 1};
      pixels.push_back(tint(spot.colour, spot.strength));
    }
    const int rows = map_.sectors.count / kMovieWidth;
    const double bytes = (map_.sectors.high - map_.sectors.low) * kSectorBytes;
    const Unit unit = size_unit(bytes);
    const Unit row_unit = size_unit(bytes / rows);
    const Axis x{0, bytes / rows / row_unit.size, kMovieWidth};
    const Axis y{map_.sectors.low * kSectorBytes / unit.size,
                 map_.sectors.high * kSectorBytes / unit.size, rows};
    const Unit time = time_unit(map_.time.high);
    script.line("set title {}",
                literal(fmt::format("{} at {:.2f} {}", title_,
                                    map_.time.edge(frame + 1) / time.size, time.name)));
    script.line("set xrange [0:{:e}]; set xlabel 'offset in the row ({})'", x.high, row_unit.name);
    script.line("set yrange [{:.17e}:{:.17e}]; set ylabel 'offset ({})'", y.high, y.low, unit.name);
    script.line("plot {}{}", script.image(x, y, pixels), key_);
  }

 private:
  struct Spot {
    Pixel colour = kWhite;
    double strength = 0;
  };

  const DiskMap& map_;
  std::string title_;
  std::string key_;
  std::vector<Spot> spots_;
};

}  // namespace

void draw_frames(const Bins& bins, const Options& options, const Canvas& canvas) {
  std::vector<Screen> screens;
  for (const TraceBins& trace : bins.traces) {
    const std::string& title = bins.traces.size() == 1 ? options.title : trace.name;
    for (const DiskMap& map : trace.maps)
      screens.emplace_back(map, fmt::format("{}: {}", title, map.name), bins.colours);
  }
  if (screens.empty()) throw Error("the trace has no requests for a disk map");
  // Video needs even sizes.
  const int half_height = options.width / 4;
  Script script(fmt::format("{} size {},{}", canvas.terminal, options.width / 2 * 2,
                            2 * half_height * screens.size()));
  script.line("set border 15 front; set key outside right top; set format xy '%.10g'");
  for (int frame = 0; frame < kMovieSize.columns; ++frame) {
    script.line("set multiplot layout {},1", screens.size());
    for (Screen& screen : screens) screen.draw(script, frame);
    script.line("unset multiplot");
  }
  script.line("unset output");
  script.run(canvas.gnuplot, canvas.output);
}

}  // namespace iopro::plot
