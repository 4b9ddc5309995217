// Graphs of one or more traces over time, drawn by gnuplot from data that is binned here.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "exporters/output/destination.h"
#include "profiler-core/model/sink.h"

namespace iopro::plot {

enum class Graph : std::uint8_t { map, throughput, iops, seeks, latency, depth, layers };
inline constexpr std::array<std::string_view, 7> kGraphNames{
    "map", "throughput", "iops", "seeks", "latency", "depth", "layers"};

enum class Colouring : std::uint8_t { type, process, file, folder, extension, io_class };
inline constexpr std::array<std::string_view, 6> kColouringNames{"type",   "process",   "file",
                                                                 "folder", "extension", "class"};

struct Options {
  std::vector<Graph> graphs;  // all that have data, if empty
  Colouring colouring = Colouring::type;
  std::string title;
  int width = 1200;
};

struct Input {
  std::string name;
  Pass pass;
};

// The output's ending chooses a picture (.png, .svg) or a movie of the disk map (.gif, .mp4,
// .webm).
void draw(std::span<const Input> inputs, const Options& options, const Destination& destination);

}  // namespace iopro::plot
