#include "profiler-core/link/block/io_codes.h"

#include <cerrno>

namespace iopro::link {
namespace {

// The kernel's enum req_op.
IoType type_of(std::uint32_t opf) {
  switch (opf & 0xff) {
    case 0:
      return IoType::read;
    case 1:
    case 7:  // zone append
      return IoType::write;
    case 2:
      return IoType::flush;
    case 3:
      return IoType::discard;
    case 9:
      return IoType::write_zeroes;
    case 34:
    case 35:
      return IoType::passthrough;
    default:
      return IoType::other;
  }
}

}  // namespace

void IoCodes::read_header(const iopro_log_header& header) {
  std::ranges::copy(header.op_flags, masks_.begin());
}

Extent IoCodes::extent(std::uint32_t opf, DeviceId disk, Sector lba, Bytes size) {
  if (opf != last_opf_) {
    last_opf_ = opf;
    last_flags_ = 0;
    for (std::size_t bit = 0; bit < masks_.size(); ++bit) {
      if ((opf & masks_[bit]) != 0) last_flags_ |= 1U << bit;
    }
  }
  Extent extent{type_of(opf), last_flags_, disk, lba, size};
  if (size == 0 && (extent.flags & kPreflush) != 0) extent.type = IoType::flush;
  if (extent.type == IoType::flush || extent.type == IoType::passthrough) extent.lba = Sector::none;
  return extent;
}

std::int32_t IoCodes::error(std::uint8_t index) {
  static constexpr auto kErrnos = std::to_array<std::int32_t>(IOPRO_ERRNOS);
  return index < kErrnos.size() ? kErrnos[index] : EIO;
}

}  // namespace iopro::link
