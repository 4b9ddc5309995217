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

// Frames in GIF's encoding. No frame may be empty, and the palette has fewer than 64 colours.
struct EncodedFrames {
  std::string bytes;
  int centiseconds = 0;  // for which each is shown
};
EncodedFrames encode_frames(std::span<const Frame> frames, std::span<const Pixel> palette,
                            int centiseconds);

// A GIF that plays in a loop: the first picture of the GIF in the file `background`, and then the
// frames.
std::string make_animation(int background, const EncodedFrames& frames);

}  // namespace iopro::plot
