#include <fmt/format.h>

#include <cmath>
#include <functional>

#include "exporters/views/plot/drawings.h"
#include "profiler-core/error.h"

namespace iopro::plot {
namespace {

// In pixels.
constexpr double kPanelHeight = 196;
constexpr double kTitleHeight = 30;
constexpr double kTicsHeight = 26;

// A PNG has 256 colours, and gnuplot and the edges of letters take half.
constexpr int kMapShades = 8;
constexpr std::array<Pixel, 8> kHeatColours{{{0xfd, 0xd4, 0x9e},
                                             {0xfd, 0xb6, 0x80},
                                             {0xfc, 0x97, 0x63},
                                             {0xf1, 0x72, 0x48},
                                             {0xe2, 0x4b, 0x30},
                                             {0xc3, 0x29, 0x1b},
                                             {0x88, 0x15, 0x0d},
                                             {0x4d, 0x00, 0x00}}};

struct Series {
  std::string label;
  Pixel colour;
  Curve curve;
};

double peak(const Curve& curve) { return *std::ranges::max_element(curve); }

void add_to(Curve& total, const Curve& part) {
  total.resize(part.size());
  std::ranges::transform(total, part, total.begin(), std::plus());
}

// The lowest count that each colour stands for, and a last entry above `most`. They double, or grow
// faster if there would otherwise be too few colours.
std::vector<double> heat_steps(double most) {
  for (double factor = 2;; ++factor) {
    std::vector<double> steps{1};
    while (steps.back() <= most) steps.push_back(steps.back() * factor);
    if (steps.size() <= kHeatColours.size() + 1) return steps;
  }
}

Unit count_unit(double /*largest*/) { return {}; }

class Figure {
 public:
  Figure(const Bins& bins, const Options& options) : bins_(bins), options_(options) {
    const Unit unit = time_unit(bins.time.high);
    time_ = {bins.time.low / unit.size, bins.time.high / unit.size, bins.time.count};
    time_unit_ = unit.name;
  }

  // Returns whether there was anything to show.
  bool add(Graph graph) {
    const std::size_t before = panels_.size();
    if (graph == Graph::throughput) add_rates("Throughput", &TraceBins::bytes, size_unit, "{}/s");
    if (graph == Graph::iops) add_rates("IOPS", &TraceBins::requests, count_unit, "requests/s");
    if (graph == Graph::seeks) add_seeks();
    if (graph == Graph::depth && bins_.latency.count != 0) add_depths();
    for (const TraceBins& trace : bins_.traces) {
      if (graph == Graph::map) add_maps(trace);
      if (graph == Graph::latency) add_heat(trace);
      if (graph == Graph::layers) add_layers(trace);
    }
    return panels_.size() != before;
  }

  void draw(Script& script, std::string_view terminal) const {
    const double width = options_.width;
    const double height = kPanelHeight * static_cast<double>(panels_.size()) + 2 * kTitleHeight;
    script.begin(fmt::format("{} size {},{}", terminal, width, height));
    script.line("set multiplot title {} font 'sans,13'", literal(options_.title));
    if (terminal == "svg") {
      // Asks the viewer not to blur the maps. Of the two values, it uses the last that it supports.
      script.line(
          "set print '-'; print '<style>image {{ image-rendering: optimizeSpeed; "
          "image-rendering: pixelated }}</style>'");
    }
    script.line("set lmargin at screen {}", kLeftMargin / width);
    script.line("set rmargin at screen {}", 1 - kKeyWidth / width);
    script.line("set xrange [{:.17e}:{:.17e}]; set format xy '%.10g'", time_.low, time_.high);
    script.line("set key at graph 1.005,1 left top");
    script.line("set grid ytics linetype 1 linecolor '#dddddd'");
    double top = height - kTitleHeight;
    for (const Panel& panel : panels_) {
      script.line("set tmargin at screen {}", (top - kTitleHeight) / height);
      top -= kPanelHeight;
      script.line("set bmargin at screen {}", (top + kTicsHeight) / height);
      script.line("set label 1 {} at graph 0,1.08 font 'sans,11'", literal(panel.title));
      if (&panel == &panels_.back()) script.line("set xlabel 'time ({})'", time_unit_);
      panel.draw(script);
    }
    script.line("unset multiplot");
    script.run();
  }

 private:
  struct Panel {
    std::string title;
    std::function<void(Script&)> draw;
  };
  using ChooseUnit = Unit (*)(double);
  enum class Style : std::uint8_t { lines, stacked };

  bool compares() const { return bins_.traces.size() > 1; }
  std::string titled(std::string_view title, const TraceBins& trace) const {
    return compares() ? fmt::format("{}: {}", title, trace.name) : std::string(title);
  }

  void add_curves(std::string title, std::vector<Series> all, Style style, ChooseUnit choose_unit,
                  std::string_view unit_format, double least_top = 0) {
    if (style == Style::stacked) {
      std::erase_if(all, [](const Series& series) { return peak(series.curve) == 0; });
      for (std::size_t next = 1; next < all.size(); ++next)
        add_to(all[next].curve, all[next - 1].curve);
      std::ranges::reverse(all);
    }
    if (all.empty()) return;
    double top = std::max(least_top, 1.0);
    for (const Series& series : all) top = std::max(top, peak(series.curve));
    panels_.push_back({std::move(title), [=, this](Script& script) {
                         const Unit unit = choose_unit(top);
                         std::vector<std::string> parts;
                         for (const Series& series : all) {
                           parts.push_back(fmt::format(
                               "{} with {} linecolor {} title {}",
                               script.steps(time_, series.curve, unit.size),
                               style == Style::stacked ? "filledcurves x1" : "lines linewidth 1.5",
                               literal(series.colour), key_label(series.label)));
                         }
                         set_y(script, 0, top * 1.05 / unit.size,
                               fmt::format(fmt::runtime(unit_format), unit.name));
                         script.line("plot {}", fmt::join(parts, ", "));
                       }});
  }

  // With about four round numbers, as a panel has no room for gnuplot's ten.
  static void set_y(Script& script, double low, double high, std::string_view label) {
    const double least = (high - low) / 5;
    const double decade = std::pow(10, std::floor(std::log10(least)));
    const double step = decade * (least <= 2 * decade ? 2 : least <= 5 * decade ? 5 : 10);
    script.line("set yrange [{:.17e}:{:.17e}]; set ytics {:e}; set ylabel '{}'", low, high, step,
                label);
  }

  template <typename CurveOf>
  std::vector<Series> for_each_trace(CurveOf curve_of) const {
    std::vector<Series> all;
    for (const TraceBins& trace : bins_.traces) {
      all.push_back({trace.name, colour_of(all.size()), curve_of(trace)});
    }
    return all;
  }

  void add_rates(std::string title, std::vector<Curve> TraceBins::*rates, ChooseUnit unit,
                 std::string_view format) {
    std::vector<Series> all;
    if (compares()) {
      all = for_each_trace([&](const TraceBins& trace) {
        Curve total(time_.count);
        for (const Curve& curve : trace.*rates) add_to(total, curve);
        return total;
      });
    } else {
      for (const Curve& curve : bins_.traces.front().*rates) {
        all.push_back({bins_.colours[all.size()], colour_of(all.size()), curve});
      }
    }
    add_curves(std::move(title), std::move(all), compares() ? Style::lines : Style::stacked, unit,
               format);
  }

  void add_seeks() {
    if (bins_.colours.empty()) return;
    auto all = for_each_trace([](const TraceBins& trace) { return trace.seeks; });
    if (!compares()) all.front().label = "seeks";
    add_curves("Seeks", std::move(all), Style::lines, count_unit, "seeks/s");
  }

  void add_depths() {
    auto queued = for_each_trace([](const TraceBins& trace) { return trace.mean_queued_depth; });
    auto issued = for_each_trace([](const TraceBins& trace) { return trace.mean_depth; });
    if (!compares()) {
      queued.front().label = issued.front().label = "mean";
      issued.insert(issued.begin(),
                    {"peak", colour_of(kColours - 1), bins_.traces.front().peak_depth});
    }
    const std::string_view depth = compares() ? "Mean queue depth" : "Queue depth";
    add_curves(fmt::format("{}, from queueing to completion", depth), std::move(queued),
               Style::lines, count_unit, "requests");
    add_curves(fmt::format("{}, from issue to completion", depth), std::move(issued), Style::lines,
               count_unit, "requests");
  }

  void add_layers(const TraceBins& trace) {
    // Traces share a scale, so that they can be compared.
    double top = 0;
    for (const TraceBins& other : bins_.traces) {
      Curve total;
      for (const Curve& curve : other.layers) add_to(total, curve);
      top = std::max(top, peak(total));
    }
    constexpr std::array<std::size_t, kLayers> kLayerColours{8, 5, 2, 6, 3, 4, 1, 0, 7};
    std::vector<Series> all;
    for (int layer = kLayers - 1; layer >= 0; --layer) {
      all.push_back({std::string(name(static_cast<Layer>(layer))),
                     colour_of(kLayerColours.at(layer)), trace.layers[layer]});
    }
    add_curves(titled(trace.layers_of_calls ? "Mean latency of calls, by layer"
                                            : "Mean latency of requests, by layer",
                      trace),
               std::move(all), Style::stacked, time_unit, "{}", top);
  }

  void add_maps(const TraceBins& trace) {
    for (const DiskMap& map : trace.maps) {
      panels_.push_back({titled("Disk map of " + map.name, trace),
                         [this, &map](Script& script) { draw_map(script, map); }});
    }
  }

  void draw_map(Script& script, const DiskMap& map) const {
    constexpr double kFaintest = 0.55;
    const double most = std::ranges::max(map.cells, {}, &DiskMap::Cell::bytes).bytes;
    std::vector<Pixel> pixels;
    pixels.reserve(map.cells.size());
    for (const DiskMap::Cell& cell : map.cells) {
      const double shade = std::round(std::sqrt(cell.bytes / most) * (kMapShades - 1));
      const double strength = std::lerp(kFaintest, 1, shade / (kMapShades - 1));
      pixels.push_back(cell.bytes == 0 ? kWhite : tint(colour_of(cell.colour), strength));
    }
    const Unit unit = size_unit((map.sectors.high - map.sectors.low) * kSectorBytes);
    const double scale = kSectorBytes / unit.size;
    const Axis y{map.sectors.low * scale, map.sectors.high * scale, map.sectors.count};
    // The border would hide the first row.
    const double margin = (y.high - y.low) / 40;
    set_y(script, y.low - margin, y.high + margin, fmt::format("offset ({})", unit.name));
    script.line("plot {}{}", script.image({time_.low, time_.high, map.time.count}, y, pixels),
                Script::key_entries(map, bins_.colours));
  }

  void add_heat(const TraceBins& trace) {
    if (trace.heat_from_issue.empty() || std::ranges::max(trace.heat_from_issue) == 0) return;
    panels_.push_back(
        {titled("Latency of requests, from queueing to completion", trace),
         [this, &trace](Script& script) { draw_heat(script, trace.heat_from_queueing); }});
    panels_.push_back(
        {titled("Latency of requests, from issue to completion", trace),
         [this, &trace](Script& script) { draw_heat(script, trace.heat_from_issue); }});
  }

  void draw_heat(Script& script, const TraceBins::Heat& heat) const {
    const Axis& y = bins_.latency;
    std::vector<std::string> tics;
    for (int power = static_cast<int>(y.low); power <= y.high; ++power) {
      const double time = std::pow(10, power);
      const Unit unit = time_unit(2 * time);
      tics.push_back(fmt::format("'{:g} {}' {}", time / unit.size, unit.name, power));
    }
    float most = 1;
    for (const TraceBins& other : bins_.traces) {
      most = std::max({most, std::ranges::max(other.heat_from_queueing),
                       std::ranges::max(other.heat_from_issue)});
    }
    const std::vector<double> steps = heat_steps(most);
    // Few steps take colours that lie further apart.
    const std::size_t stride = std::min<std::size_t>(kHeatColours.size() / (steps.size() - 1), 3);
    const auto colour = [&](std::size_t step) { return kHeatColours.at(step * stride); };
    std::vector<Pixel> pixels;
    pixels.reserve(heat.size());
    for (const double count : heat) {
      const auto above = std::ranges::upper_bound(steps, count) - steps.begin();
      pixels.push_back(above == 0 ? kWhite : colour(above - 1));
    }
    std::string key;
    for (std::size_t step = steps.size() - 1; step-- > 0;) {
      std::string label = fmt::format("{:.0f} to {:.0f}", steps[step], steps[step + 1] - 1);
      if (step == 0) label = steps[1] == 2 ? "1 request" : label + " requests";
      key += Script::key_entry(colour(step), label);
    }
    script.line("set yrange [{}:{}]; set ytics ({}); unset ylabel", y.low, y.high,
                fmt::join(tics, ","));
    script.line("plot {}{}", script.image(time_, y, pixels), key);
  }

  const Bins& bins_;
  const Options& options_;
  Axis time_;
  std::string_view time_unit_;
  std::vector<Panel> panels_;
};

}  // namespace

void draw_graphs(const Bins& bins, const Options& options, Script& script,
                 std::string_view terminal) {
  Figure figure(bins, options);
  for (const Graph graph : options.graphs) {
    if (!figure.add(graph)) {
      throw Error("the trace has nothing for the graph '{}'", kGraphNames.at(raw(graph)));
    }
  }
  for (std::size_t graph = 0; options.graphs.empty() && graph < kGraphNames.size(); ++graph) {
    figure.add(static_cast<Graph>(graph));
  }
  figure.draw(script, terminal);
}

}  // namespace iopro::plot
