#include "profiler-core/blktrace/record.h"

#include <byteswap.h>
#include <endian.h>

#include <algorithm>

namespace iopro::blktrace {
namespace {

template <typename Value>
Value load(std::string_view bytes) {
  Value value{};
  if (bytes.size() >= sizeof value) std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

}  // namespace

std::string_view Record::body() const {
  const std::size_t cgroup_bytes = (action & __BLK_TA_CGROUP) != 0 ? sizeof(std::uint64_t) : 0;
  return payload.substr(std::min(cgroup_bytes, payload.size()));
}

std::uint64_t Record::number() const { return be64toh(load<std::uint64_t>(body())); }

Remap Record::remap() const {
  const auto stored = load<blk_io_trace_remap>(body());
  return {be32toh(stored.device_from), be32toh(stored.device_to), be64toh(stored.sector_from)};
}

void Record::swap_bytes() {
  for (auto* field : {&magic, &sequence, &bytes, &action, &pid, &device, &cpu}) {
    *field = bswap_32(*field);
  }
  for (auto* field : {&time, &sector}) *field = bswap_64(*field);
  for (auto* field : {&error, &pdu_len}) *field = bswap_16(*field);
}

bool has_magic(std::string_view start) {
  constexpr std::uint32_t kVersionMask = 0xff;
  const auto magic = load<std::uint32_t>(start);
  return (magic & ~kVersionMask) == BLK_IO_TRACE_MAGIC ||
         (bswap_32(magic) & ~kVersionMask) == BLK_IO_TRACE_MAGIC;
}

}  // namespace iopro::blktrace
