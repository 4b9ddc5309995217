// Lists of the calls whose bytes were overwritten in the page cache before they reached the disk.
// Each such call is still linked to the writeback. A hot block can gather millions of them, so the
// lists spill to a temporary file.
#pragma once

#include <vector>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/link/charges/slices.h"

namespace iopro::link {

class Overwrites {
 public:
  // Puts a call in front of `list`, and returns the new head.
  OverwriteList add(OverwriteList list, const Charge& charge, Bytes file_offset);
  // Returns the first entry, as a slice of 0 bytes whose `overwritten` is the rest of the list.
  Slice first(OverwriteList list);
  std::size_t size() const { return spilled_ + recent_.size(); }

 private:
  static constexpr std::size_t kPage = 64;  // entries that are read back together
  static constexpr std::size_t kInMemory = 4096 * kPage;

  std::vector<Slice> recent_;
  std::size_t spilled_ = 0;
  Descriptor file_;
  std::vector<Slice> page_;
  std::size_t page_start_ = 0;
};

}  // namespace iopro::link
