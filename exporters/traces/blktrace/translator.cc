#include "exporters/traces/blktrace/translator.h"

#include <endian.h>

#include <algorithm>

namespace iopro::blktrace {
namespace {

std::uint32_t number_of(const Device& device) { return device_number(device.major, device.minor); }

unsigned categories_of_action(const BlockAction& action) {
  const bool of_request = action.bio == BioId::none && action.action != 'G';
  // The end of a request that only asked for a flush.
  if (of_request && action.request == RequestId::none) {
    return BLK_TC_WRITE | BLK_TC_SYNC | BLK_TC_FS;
  }
  return categories_of(action.extent, of_request);
}

}  // namespace

unsigned categories_of(const Extent& extent, bool of_request) {
  unsigned bits = BLK_TC_READ;
  if (extent.type == IoType::write || extent.type == IoType::write_zeroes) bits = BLK_TC_WRITE;
  if (extent.type == IoType::discard) bits = BLK_TC_WRITE | BLK_TC_DISCARD;
  if (extent.type == IoType::flush) bits = BLK_TC_FLUSH | (of_request ? BLK_TC_READ : BLK_TC_WRITE);
  if (of_request) bits |= extent.type == IoType::passthrough ? BLK_TC_PC : BLK_TC_FS;
  // The block layer sends a request's flush ahead as a request of its own.
  const IoFlags flags = of_request ? extent.flags & ~kPreflush : extent.flags;
  for (const auto& [flag, bit] : kFlagCategories) bits |= (flags & flag) != 0 ? bit : 0;
  return bits;
}

char* write_letters(char* to, unsigned categories, bool has_data) {
  const auto put = [&](unsigned bit, char letter) {
    *to = letter;
    to += (categories & bit) != 0 ? 1 : 0;
  };
  put(BLK_TC_FLUSH, 'F');
  *to = has_data ? 'R' : 'N';
  if ((categories & BLK_TC_WRITE) != 0) *to = 'W';
  if ((categories & BLK_TC_DISCARD) != 0) *to = 'D';
  ++to;
  put(BLK_TC_FUA, 'F');
  put(BLK_TC_AHEAD, 'A');
  put(BLK_TC_SYNC, 'S');
  put(BLK_TC_META, 'M');
  return to;
}

template <typename Payload>
void Translator::attach(const Payload& payload) {
  std::memcpy(payload_.data(), &payload, sizeof payload);
  record_.pdu_len = sizeof payload;
  record_.payload = {payload_.data(), sizeof payload};
}

const Record& Translator::make(const BlockAction& action, const Catalog& catalog) {
  const Extent& extent = action.extent;
  const bool plugging = action.action == 'P' || action.action == 'U' || action.action == 'T';
  const std::uint32_t device = number_of(catalog.devices[extent.device]);
  record_ = {{.magic = kMagic,
              .sequence = ++sequences_[{device, action.cpu}],
              .time = static_cast<std::uint64_t>(action.time),
              .sector = static_cast<std::uint64_t>(std::max<std::int64_t>(raw(extent.lba), 0)),
              .bytes = static_cast<std::uint32_t>(extent.size),
              .action = action_of(action.action) |
                        category(plugging ? unsigned{BLK_TC_READ} : categories_of_action(action)),
              .pid = catalog.actors[action.actor].tid,
              .device = device,
              .cpu = action.cpu,
              .error = static_cast<std::uint16_t>(-action.error)}};
  if (plugging) record_.sector = record_.bytes = 0;
  if (action.action == 'A') {
    const Device& from = catalog.devices[action.from_device];
    // As in the kernel, a partition maps to itself.
    attach(blk_io_trace_remap{htobe32(number_of(from)),
                              htobe32(from.disk == extent.device ? number_of(from) : device),
                              htobe64(action.value)});
  } else if (action.action == 'X' || action.action == 'U' || action.action == 'T') {
    attach(htobe64(action.value));
  }
  return record_;
}

}  // namespace iopro::blktrace
