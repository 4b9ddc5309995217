// The two things that are drawn from bins.
#pragma once

#include "exporters/views/plot/script.h"

namespace iopro::plot {

// In pixels, on either side of every graph.
inline constexpr int kLeftMargin = 90;
inline constexpr int kKeyWidth = 230;

// The graphs, one above the other on one axis of time.
void draw_graphs(const Bins& bins, const Options& options, Script& script,
                 std::string_view terminal);

inline constexpr int kMovieColumns = 120;
inline constexpr int kMovieRows = 40;
inline constexpr MapSize kMovieSize{100, kMovieColumns* kMovieRows};

// Returns a GIF with a frame for each column of the maps, whose rows are folded into a rectangle.
// `script_output` is the file that the script's gnuplot writes to.
std::string draw_movie(const Bins& bins, const Options& options, Script& script, int script_output);

}  // namespace iopro::plot
