#include "exporters/plot/plot.h"

#include <unistd.h>

#include <optional>

#include "exporters/common/text.h"
#include "exporters/plot/drawings.h"
#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"

namespace iopro::plot {
namespace {

enum class Medium : std::uint8_t { picture, animation, video };

struct Kind {
  std::string_view ending;
  Medium medium;
  std::string_view terminal;
};

const Kind& kind_of(const std::filesystem::path& output) {
  static_assert(kFramesPerSecond == 10, "the delay below is in hundredths of a second");
  static constexpr std::array<Kind, 5> kKinds{{{".png", Medium::picture, "pngcairo"},
                                               {".svg", Medium::picture, "svg"},
                                               {".gif", Medium::animation, "gif animate delay 10"},
                                               {".mp4", Medium::video, "pngcairo"},
                                               {".webm", Medium::video, "pngcairo"}}};
  const auto* kind = std::ranges::find(kKinds, output.extension().native(), &Kind::ending);
  if (kind == kKinds.end()) {
    throw Error("{}: the output must end in .png or .svg, or for a movie in .gif, .mp4 or .webm",
                printable(output.native()));
  }
  return *kind;
}

// Few requests need large cells to be seen.
MapSize map_size_for(std::int64_t requests, int width) {
  constexpr std::int64_t kFew = 5000;
  return requests < kFew ? MapSize{width / 6, 32} : MapSize{width / 3, 68};
}

}  // namespace

void draw(std::span<const Source> sources, const Options& options, const Destination& destination) {
  const Kind& kind = kind_of(destination.path);
  const Program gnuplot("gnuplot", "gnuplot-nox");
  std::optional<Program> ffmpeg;
  if (kind.medium == Medium::video) ffmpeg.emplace("ffmpeg", "ffmpeg");
  OutputFile file(destination.path, destination.inputs);

  std::deque<Samples> traces;
  std::int64_t requests = 0;
  for (const Source& source : sources) {
    Samples& samples = traces.emplace_back(source.name, options.colouring);
    source.pass(samples);
    if (samples.times.empty())
      throw Error("{}: no requests or calls to plot", printable(source.name));
    requests = std::max(requests, samples.request_count);
  }

  if (kind.medium == Medium::picture) {
    draw_graphs(make_bins(traces, map_size_for(requests, options.width)), options,
                {gnuplot, kind.terminal, file.descriptor()});
  } else {
    const Descriptor frames = ffmpeg ? temporary_file() : duplicate(file.descriptor());
    draw_frames(make_bins(traces, kMovieSize), options, {gnuplot, kind.terminal, frames.get()});
    if (ffmpeg) {
      ::lseek(frames.get(), 0, SEEK_SET);
      ffmpeg->run(
          {"-loglevel", "error", "-f", "image2pipe", "-framerate", std::to_string(kFramesPerSecond),
           "-i", "-", "-pix_fmt", "yuv420p", "-y", file.temporary_path()},
          frames.get());
    }
  }
  file.commit();
}

}  // namespace iopro::plot
