// Frames of a GIF that paint over the picture before them, and so hold only what changes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "exporters/views/plot/script.h"

namespace iopro::plot {

// In pixels from the top left. `right` and `bottom` are just outside.
struct Box {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;
};

struct Patch {
  Box box;
  std::uint8_t colour = 0;  // an index into the palette
};
using Frame = std::vector<Patch>;

// The frames' bytes, to follow a GIF's last image. No frame may be empty, and the palette has
// fewer than 64 colours.
std::string encode_frames(std::span<const Frame> frames, std::span<const Pixel> palette,
                          int centiseconds);

// `file` holds a whole GIF.
void append_frames(int file, std::string_view encoded, std::string_view name);

}  // namespace iopro::plot
