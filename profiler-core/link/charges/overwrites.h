// Calls whose bytes were overwritten before they reached the disk. Each is still linked to the
// writeback, and a hot block can gather millions, so the lists spill to a temporary file.
#pragma once

#include <vector>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/link/charges/slices.h"

namespace iopro::link {

class Overwrites {
 public:
  // Returns the list that begins with the new entry.
  Overwritten add(Overwritten list, const Charge& charge, Bytes file_offset);
  // The first entry of a list, with 0 bytes; its `overwritten` is the rest.
  Piece first(Overwritten list);

 private:
  static constexpr std::size_t kPage = 64;
  static constexpr std::size_t kInMemory = 4096 * kPage;

  std::vector<Piece> recent_;
  std::size_t spilled_ = 0;
  Descriptor file_;
  std::vector<Piece> page_;
  std::size_t page_start_ = 0;
};

}  // namespace iopro::link
