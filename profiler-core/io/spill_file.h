// Bytes that do not fit in memory, in a temporary file that is made when the first ones come.
#pragma once

#include <cstddef>
#include <span>

#include "profiler-core/io/descriptor.h"

namespace iopro {

class SpillFile {
 public:
  void append(std::span<const std::byte> bytes);
  void read(std::size_t offset, std::span<std::byte> into) const;

 private:
  Descriptor file_;
};

}  // namespace iopro
