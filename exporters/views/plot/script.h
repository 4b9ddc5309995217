// A gnuplot script and the images that it refers to, in temporary files.
#pragma once

#include <array>
#include <future>
#include <span>

#include "exporters/output/program.h"
#include "exporters/output/text_writer.h"
#include "exporters/views/plot/bins.h"

namespace iopro::plot {

using Pixel = std::array<std::uint8_t, 3>;
inline constexpr Pixel kWhite{255, 255, 255};

// One for each of Bins::colours. They stay apart for most people who see few colours.
Pixel colour_of(std::size_t index);
// Mixed with white: `strength` is from 0 to 1.
Pixel tint(Pixel colour, double strength);

// As a string of gnuplot's, in which nothing can be taken for a command.
std::string literal(std::string_view bytes);
std::string literal(Pixel colour);

// The unit in which values up to `largest` read best.
struct Unit {
  double size = 1;
  std::string_view name;
};
Unit size_unit(double largest);
Unit time_unit(double largest);

inline constexpr std::string_view kTics = "out nomirror scale 0.5 textcolor 'black'";

class Script {
 public:
  // Starts gnuplot, which loads while the trace is read, and then waits for run().
  Script(const Program& gnuplot, int output);

  // The first lines, with the settings that all graphs share.
  void begin(std::string_view terminal);

  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    out_.print(format, std::forward<Arguments>(arguments)...);
    out_ << '\n';
  }

  // Each of these stores data, and returns the part of a plot command that draws it.
  std::string steps(const Axis& x, const Curve& curve, double unit);
  std::string image(const Axis& x, const Axis& y, std::span<const Pixel> pixels);

  // An entry of the key, and those for the colours that a map has. Each has a comma before it.
  static std::string key_entry(Pixel colour, std::string_view label);
  static std::string key_entries(const DiskMap& map, std::span<const std::string> labels);

  void run();

 private:
  Descriptor file_ = temporary_file();
  TextWriter out_{file_.get(), temporary_folder()};
  Descriptor images_ = temporary_file();
  std::size_t image_bytes_ = 0;
  int blocks_ = 0;
  std::future<void> gnuplot_;
  Descriptor hold_;  // gnuplot waits on this pipe, and runs the script once it is closed
};

// Short enough for the key, and safe to show.
std::string key_label(std::string_view bytes);

}  // namespace iopro::plot
