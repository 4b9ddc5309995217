// Samples summed into a fixed number of bins, so that drawing takes the same time for any trace.
#pragma once

#include <deque>

#include "exporters/views/plot/samples.h"
#include "profiler-core/analysis/series.h"

namespace iopro::plot {

using Curve = std::vector<double>;  // a value for each bin of time

struct DiskMap {
  // If one colour has more than half of the cell's bytes, it is that one. `lead` is its margin in a
  // running vote (Boyer and Moore's), which needs no count for each colour.
  struct Cell {
    float bytes = 0;
    float lead = 0;
    std::uint8_t colour = 0;
  };

  std::string name;
  Axis time;
  Axis sectors;
  std::vector<Cell> cells;  // a row of times for each step of sectors

  const Cell& at(int column, int row) const { return cells[row * time.count + column]; }
};

struct TraceBins {
  std::string name;
  std::vector<DiskMap> maps;    // of the busiest disks
  std::vector<Curve> bytes;     // each second, for each colour
  std::vector<Curve> requests;  // the same
  Curve seeks;                  // each second
  Curve mean_depth;             // of the requests that were issued
  Curve mean_queued_depth;      // with those that were waiting for that
  Curve peak_depth;
  using Heat = std::vector<float>;  // a row of times for each step of latency
  Heat heat_from_queueing;
  Heat heat_from_issue;
  std::vector<Curve> layers;     // the mean time in each Layer
  bool layers_of_calls = false;  // or else of requests
};

inline constexpr std::size_t kColours = 8;  // the last is for all the rest

struct Bins {
  Axis time;
  Axis latency;  // the logarithm of nanoseconds; no steps if there are none
  std::vector<std::string> colours;
  std::vector<TraceBins> traces;
};

struct MapSize {
  int columns = 0;
  int rows = 0;
};

// The samples can be read only once, and this does that.
Bins make_bins(std::deque<Samples>& traces, MapSize map_size);

}  // namespace iopro::plot
