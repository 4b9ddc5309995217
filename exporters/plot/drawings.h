// The two things that are drawn from bins. Each writes what gnuplot's `terminal` makes to `output`.
#pragma once

#include "exporters/plot/script.h"

namespace iopro::plot {

struct Canvas {
  const Program& gnuplot;
  std::string_view terminal;
  int output = -1;
};

// The graphs, one above the other on one axis of time.
void draw_graphs(const Bins& bins, const Options& options, const Canvas& canvas);

// A frame for each column of the maps, whose rows are folded into a rectangle.
inline constexpr int kMovieWidth = 96;
inline constexpr MapSize kMovieSize{100, kMovieWidth * 48};
inline constexpr int kFramesPerSecond = 10;
void draw_frames(const Bins& bins, const Options& options, const Canvas& canvas);

}  // namespace iopro::plot
