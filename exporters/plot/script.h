// A gnuplot script and the images that it refers to, in temporary files.
#pragma once

#include <array>
#include <span>

#include "exporters/common/program.h"
#include "exporters/common/text_writer.h"
#include "exporters/plot/bins.h"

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

class Script {
 public:
  // With the settings that all graphs share.
  explicit Script(std::string_view terminal);

  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    out_.print(format, std::forward<Arguments>(arguments)...);
    out_ << '\n';
  }

  // Each of these stores data, and returns the part of a plot command that draws it.
  std::string steps(const Axis& x, const Curve& curve, double unit);
  std::string image(const Axis& x, const Axis& y, std::span<const Pixel> pixels);
  std::string image(const Axis& x, const Axis& y, std::span<const float> values);

  // Entries of the key for the colours that a map has, each with a comma before it.
  static std::string key_entries(const DiskMap& map, std::span<const std::string> labels);

  void run(const Program& gnuplot, int output);

 private:
  std::string binary(const Axis& x, const Axis& y, std::span<const std::byte> bytes);

  Descriptor file_ = temporary_file();
  TextWriter out_{file_.get(), temporary_folder()};
  Descriptor images_ = temporary_file();
  std::size_t image_bytes_ = 0;
  int blocks_ = 0;
};

// Short enough for the key, and safe to show.
std::string key_label(std::string_view bytes);

}  // namespace iopro::plot
