#include "profiler-core/sources/blktrace/record.h"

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

// The fields up to `bytes` are where the first version has them.
void Record::parse_version_2(std::string_view stored, bool swapped) {
  const auto wide = load<StoredRecord2>(stored);
  const std::uint64_t wide_action = swapped ? bswap_64(wide.action) : wide.action;
  action = static_cast<std::uint32_t>(wide_action);
  high_action = static_cast<std::uint32_t>(wide_action >> 32);
  pid = swapped ? bswap_32(wide.pid) : wide.pid;
  device = swapped ? bswap_32(wide.device) : wide.device;
  cpu = swapped ? bswap_32(wide.cpu) : wide.cpu;
  error = swapped ? bswap_16(wide.error) : wide.error;
  pdu_len = swapped ? bswap_16(wide.pdu_len) : wide.pdu_len;
}

std::uint32_t action_of(char letter) {
  switch (letter) {
    case 'Q':
      return BLK_TA_QUEUE;
    case 'M':
      return BLK_TA_BACKMERGE;
    case 'F':
      return BLK_TA_FRONTMERGE;
    case 'G':
      return BLK_TA_GETRQ;
    case 'S':
      return BLK_TA_SLEEPRQ;
    case 'R':
      return BLK_TA_REQUEUE;
    case 'D':
      return BLK_TA_ISSUE;
    case 'C':
      return BLK_TA_COMPLETE;
    case 'P':
      return BLK_TA_PLUG;
    case 'U':
      return BLK_TA_UNPLUG_IO;
    case 'T':
      return BLK_TA_UNPLUG_TIMER;
    case 'I':
      return BLK_TA_INSERT;
    case 'X':
      return BLK_TA_SPLIT;
    case 'A':
      return BLK_TA_REMAP;
    case 'B':
      return BLK_TA_BOUNCE;
    case 'm':
      return BLK_TN_MESSAGE;
    default:
      return 0;
  }
}

void append_record(std::string& to, blk_io_trace record, std::string_view payload) {
  record.magic = kMagic;
  record.pdu_len = payload.size();
  to.append(reinterpret_cast<const char*>(&record), sizeof record).append(payload);
}

bool has_magic(std::string_view start) {
  constexpr std::uint32_t kVersionMask = 0xff;
  const auto magic = load<std::uint32_t>(start);
  return (magic & ~kVersionMask) == BLK_IO_TRACE_MAGIC ||
         (bswap_32(magic) & ~kVersionMask) == BLK_IO_TRACE_MAGIC;
}

}  // namespace iopro::blktrace
