// Translates the kernel's codes for block I/O: a bio's operation and REQ_* flags, whose values
// differ among kernels, and the log's index of an errno.
#pragma once

#include <array>

#include "profiler-core/link/base/events.h"

namespace iopro::link {

class IoCodes {
 public:
  // Called once, before any event. The header tells which bit each flag has.
  void read_header(const iopro_log_header& header);
  Extent extent(std::uint32_t opf, DeviceId disk, Sector lba, Bytes size);
  static std::int32_t error(std::uint8_t index);

 private:
  std::array<std::uint32_t, IOPRO_OP_FLAGS> masks_{};
  std::uint32_t last_opf_ = 0;
  IoFlags last_flags_ = 0;
};

// Whether the I/O makes the disk write its cache, or write past it.
inline bool flushes(const Extent& extent) {
  return extent.type == IoType::flush || (extent.flags & (kPreflush | kFua)) != 0;
}

}  // namespace iopro::link
