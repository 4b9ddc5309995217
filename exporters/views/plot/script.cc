#include "exporters/views/plot/script.h"

#include <unistd.h>

#include <cmath>

#include "profiler-core/io/text.h"

namespace iopro::plot {
namespace {

Unit pick_unit(double largest, double factor, std::initializer_list<std::string_view> names) {
  Unit unit{1, *names.begin()};
  for (const auto* name = names.begin() + 1;
       name != names.end() && largest >= 2 * unit.size * factor; ++name) {
    unit = {unit.size * factor, *name};
  }
  return unit;
}

std::string path_of(const Descriptor& file) {
  return fmt::format("/proc/{}/fd/{}", ::getpid(), file.get());
}

}  // namespace

Pixel colour_of(std::size_t index) {
  // Okabe and Ito's palette, with grey for the rest and one more for the ninth layer.
  constexpr std::array<Pixel, 9> kPalette{{{0x00, 0x72, 0xb2},
                                           {0xd5, 0x5e, 0x00},
                                           {0x00, 0x9e, 0x73},
                                           {0xcc, 0x79, 0xa7},
                                           {0xe6, 0x9f, 0x00},
                                           {0x56, 0xb4, 0xe9},
                                           {0xf0, 0xe4, 0x42},
                                           {0x88, 0x88, 0x88},
                                           {0x33, 0x22, 0x88}}};
  return kPalette.at(index % kPalette.size());
}

Pixel tint(Pixel colour, double strength) {
  for (std::uint8_t& part : colour) part = std::lround(std::lerp(255, part, strength));
  return colour;
}

std::string literal(std::string_view bytes) {
  std::string text = "\"";
  for (const unsigned char byte : printable(bytes)) text += fmt::format("\\{:03o}", byte);
  return text + '"';
}

std::string literal(Pixel colour) {
  return fmt::format("'#{:02x}{:02x}{:02x}'", colour[0], colour[1], colour[2]);
}

Unit size_unit(double largest) {
  return pick_unit(largest, 1024, {"B", "KiB", "MiB", "GiB", "TiB"});
}
Unit time_unit(double largest) { return pick_unit(largest, 1000, {"ns", "µs", "ms", "s"}); }

std::string key_label(std::string_view bytes) {
  constexpr std::size_t kLongest = 24;
  if (bytes.size() <= kLongest) return literal(bytes);
  bytes.remove_prefix(bytes.size() - kLongest + 2);
  constexpr unsigned kTopBits = 0xc0;
  constexpr unsigned kContinuation = 0x80;
  while (!bytes.empty() && (bytes.front() & kTopBits) == kContinuation) bytes.remove_prefix(1);
  return literal(fmt::format("…{}", bytes));
}

Script::Script(const Program& gnuplot, int output) {
  Pipe pipe = make_pipe();
  hold_ = std::move(pipe.writer);
  gnuplot_ = std::async(std::launch::async, [&gnuplot, output, held = std::move(pipe.reader),
                                             script = path_of(file_)] {
    gnuplot.run({"--default-settings", "/dev/stdin", script}, held.get(), output);
  });
}

void Script::begin(std::string_view terminal) {
  line("set encoding utf8");
  line("set terminal {} noenhanced font 'sans,10' background 'white'", terminal);
  line("set border 3 linecolor '#666666'; set tics {}", kTics);
  line("set style fill solid noborder");
  // libgd sets lines too close.
  const bool libgd = terminal.starts_with("png ") || terminal.starts_with("gif ");
  line("set key Left reverse samplen 1.5 noautotitle spacing {}", libgd ? 1.15 : 1);
}

std::string Script::steps(const Axis& x, const Curve& curve, double unit) {
  line("$curve{} << END", ++blocks_);
  for (int bin = 0; bin < x.count; ++bin) {
    line("{0} {2:.6g}\n{1} {2:.6g}", x.edge(bin), x.edge(bin + 1), curve[bin] / unit);
  }
  line("END");
  return fmt::format("$curve{}", blocks_);
}

std::string Script::image(const Axis& x, const Axis& y, std::span<const Pixel> pixels) {
  write_all(images_.get(), std::as_bytes(pixels), temporary_folder().native());
  return fmt::format(
      "'{}' binary skip={} array=({},{}) dx={:e} dy={:e} origin=({:.17e},{:.17e}) "
      "format='%uchar%uchar%uchar' with rgbimage",
      path_of(images_), std::exchange(image_bytes_, image_bytes_ + pixels.size_bytes()), x.count,
      y.count, x.step(), y.step(), x.low + x.step() / 2, y.low + y.step() / 2);
}

std::string Script::key_entry(Pixel colour, std::string_view label) {
  return fmt::format(", keyentry with boxes linecolor {} title {}", literal(colour),
                     key_label(label));
}

std::string Script::key_entries(const DiskMap& map, std::span<const std::string> labels) {
  std::string entries;
  for (std::size_t index = 0; index < labels.size(); ++index) {
    const auto has_it = [&](const DiskMap::Cell& cell) {
      return cell.bytes != 0 && cell.colour == index;
    };
    if (std::ranges::any_of(map.cells, has_it))
      entries += key_entry(colour_of(index), labels[index]);
  }
  return entries;
}

void Script::run() {
  out_.flush();
  hold_ = Descriptor();
  gnuplot_.get();
}

}  // namespace iopro::plot
