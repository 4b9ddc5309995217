#include "exporters/views/plot/plot.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <optional>

#include "exporters/views/plot/drawings.h"
#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"

namespace iopro::plot {
namespace {

enum class Medium : std::uint8_t { png, svg, gif, video };

std::string ending_of(const std::filesystem::path& output) {
  return absl::AsciiStrToLower(output.extension().native());
}

Medium medium_of(const std::filesystem::path& output) {
  const std::string ending = ending_of(output);
  if (ending == ".png") return Medium::png;
  if (ending == ".svg") return Medium::svg;
  if (ending == ".gif") return Medium::gif;
  if (ending == ".mp4" || ending == ".webm") return Medium::video;
  throw Error("{}: the output must end in .png or .svg, or for a movie in .gif, .mp4 or .webm",
              printable(output.native()));
}

// libgd draws a PNG in half of cairo's time, but with one font only, and reads & as markup.
std::string_view png_terminal(const Bins& bins, const Options& options) {
  std::string labels = fmt::format("{}{}", options.title, fmt::join(bins.colours, ""));
  for (const TraceBins& trace : bins.traces) {
    labels += trace.name;
    for (const DiskMap& map : trace.maps) labels += map.name;
  }
  const bool plain = std::ranges::all_of(labels, [](char c) { return isascii(c) && c != '&'; });
  return plain ? "png notruecolor" : "pngcairo";
}

void encode_video(const Program& ffmpeg, std::string_view gif, const std::filesystem::path& to) {
  const Descriptor input = temporary_file();
  write_all(input.get(), gif, temporary_folder().native());
  std::vector<std::string> words{"-loglevel", "error", "-i", "/dev/stdin", "-pix_fmt", "yuv420p"};
  // The encoders' usual effort takes many times as long, and flat colours do not need it.
  if (ending_of(to) == ".webm") {
    words.insert(words.end(), {"-deadline", "realtime", "-cpu-used", "8"});
  } else {
    words.insert(words.end(), {"-preset", "veryfast"});
  }
  words.insert(words.end(), {"-y", to});
  ffmpeg.run(words, input.get());
}

// Few requests need large cells to be seen.
MapSize map_size_for(std::int64_t requests, int width) {
  constexpr std::int64_t kFew = 5000;
  return requests < kFew ? MapSize{width / 6, 32} : MapSize{width / 3, 68};
}

}  // namespace

void draw(std::span<const Input> inputs, const Options& options, const Destination& destination) {
  const Medium medium = medium_of(destination.path);
  const Program gnuplot("gnuplot", "gnuplot-nox");
  std::optional<Program> ffmpeg;
  if (medium == Medium::video) ffmpeg.emplace("ffmpeg", "ffmpeg");
  OutputFile file(destination.path, destination.inputs);
  const std::filesystem::path& staged = file.temporary_path();
  const bool is_picture = medium == Medium::png || medium == Medium::svg;
  const Descriptor drawn = is_picture ? duplicate(file.descriptor()) : temporary_file();
  Script script(gnuplot, drawn.get());

  std::deque<Samples> traces;
  std::int64_t requests = 0;
  for (const Input& input : inputs) {
    Samples& samples = traces.emplace_back(input.name, options.colouring);
    input.pass(samples);
    if (samples.times.empty())
      throw Error("{}: no requests or calls to plot", printable(input.name));
    requests = std::max(requests, samples.request_count);
  }

  if (is_picture) {
    const Bins bins = make_bins(traces, map_size_for(requests, options.width));
    draw_graphs(bins, options, script, medium == Medium::svg ? "svg" : png_terminal(bins, options));
  } else {
    const std::string gif = draw_movie(make_bins(traces, kMovieSize), options, script, drawn.get());
    ffmpeg ? encode_video(*ffmpeg, gif, staged) : file.write(gif);
  }
  file.commit();
}

}  // namespace iopro::plot
