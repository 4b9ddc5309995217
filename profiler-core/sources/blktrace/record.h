// blktrace's binary record, and what its bits mean in the model's terms.
#pragma once

#include <linux/blktrace_api.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "profiler-core/model/rows.h"

namespace iopro::blktrace {

inline constexpr std::uint32_t kMagic = BLK_IO_TRACE_MAGIC | BLK_IO_TRACE_VERSION;
inline constexpr unsigned kMinorBits = 20;
inline constexpr std::uint32_t kMostCpus = 8192;

// Recent kernels have a second, longer record, with room for more categories. The headers of most
// systems do not have it yet.
inline constexpr std::uint32_t kMagic2 = BLK_IO_TRACE_MAGIC | 8;
inline constexpr unsigned kZoneAppend = 1U << 16;
inline constexpr unsigned kZoneManagement = 0x1fU << 17;  // reset, reset all, finish, open, close
inline constexpr unsigned kWriteZeroes = 1U << 22;

struct StoredRecord2 {
  std::uint32_t magic;
  std::uint32_t sequence;
  std::uint64_t time;
  std::uint64_t sector;
  std::uint32_t bytes;
  std::uint32_t pid;
  std::uint64_t action;
  std::uint32_t device;
  std::uint32_t cpu;
  std::uint16_t error;
  std::uint16_t pdu_len;
  std::array<std::uint8_t, 12> padding;
};
static_assert(sizeof(StoredRecord2) == 64);

// fio replays a write that has the flush flag as a flush alone. So the export queues an empty flush
// with this payload and then a plain write, and the import makes one bio of the two again.
inline constexpr std::string_view kPreflushPayload = "preflush";

constexpr std::uint32_t major_of(std::uint32_t device) { return device >> kMinorBits; }
constexpr std::uint32_t minor_of(std::uint32_t device) { return device & ((1U << kMinorBits) - 1); }
constexpr std::uint32_t device_number(std::uint32_t major, std::uint32_t minor) {
  return major << kMinorBits | minor;
}
constexpr std::uint32_t category(unsigned bits) { return bits << BLK_TC_SHIFT; }

inline constexpr std::array<std::pair<IoFlags, unsigned>, 5> kFlagCategories{
    {{kSync, BLK_TC_SYNC},
     {kMeta, BLK_TC_META},
     {kFua, BLK_TC_FUA},
     {kPreflush, BLK_TC_FLUSH},
     {kReadahead, BLK_TC_AHEAD}}};

struct Remap {
  std::uint32_t from_device = 0;
  std::uint32_t to_device = 0;
  std::uint64_t from_sector = 0;
};

struct Record : blk_io_trace {
  std::string_view payload;
  std::uint32_t high_action = 0;  // the upper half of the second version's

  // `bytes` must be as long as the first version's fixed part. The payload is cut short where they
  // end.
  static Record parse(std::string_view bytes, bool swapped) {
    Record record;
    std::memcpy(static_cast<blk_io_trace*>(&record), bytes.data(), sizeof(blk_io_trace));
    if (swapped) [[unlikely]] {
      record.swap_bytes();
    }
    if (record.magic == kMagic2) record.parse_version_2(bytes, swapped);
    record.payload = bytes.substr(std::min(record.fixed_length(), bytes.size()), record.pdu_len);
    return record;
  }
  std::size_t length() const { return fixed_length() + pdu_len; }

  bool has(unsigned categories) const {
    return ((action >> BLK_TC_SHIFT | high_action << BLK_TC_SHIFT) & categories) != 0;
  }
  unsigned code() const { return action & (__BLK_TA_CGROUP - 1); }
  // Process names and the wall clock, as opposed to events and messages.
  bool is_preamble() const { return has(BLK_TC_NOTIFY) && code() != __BLK_TN_MESSAGE; }
  // blkparse's, but T for its UT. It is 0 for what blkparse does not show.
  char letter() const {
    constexpr std::string_view kLetters("\0QMFGSRDCPUTIXBA", __BLK_TA_REMAP + 1);
    if (has(BLK_TC_NOTIFY)) return code() == __BLK_TN_MESSAGE ? 'm' : '\0';
    // Before its completion, a zone append has a record that only tells where it was put.
    if (code() == __BLK_TA_COMPLETE && has(kZoneAppend) && !has(BLK_TC_COMPLETE)) return '\0';
    return code() < kLetters.size() ? kLetters[code()] : '\0';
  }

  IoType type() const {
    if (has(BLK_TC_PC)) return IoType::passthrough;
    if (has(BLK_TC_DISCARD)) return IoType::discard;
    if (has(kWriteZeroes)) return IoType::write_zeroes;
    if (has(kZoneManagement)) return IoType::other;
    if (bytes == 0 && has(BLK_TC_FLUSH)) return IoType::flush;
    if (has(BLK_TC_WRITE)) return IoType::write;
    return bytes == 0 ? IoType::other : IoType::read;
  }
  IoFlags flags() const {
    IoFlags all = 0;
    for (const auto& [flag, bit] : kFlagCategories) all |= has(bit) ? flag : 0;
    return all;
  }

  // The payload without the cgroup ID that may come first.
  std::string_view body() const;
  // Of a split or an unplug, and of a remap. What the payload lacks is 0.
  std::uint64_t number() const;
  Remap remap() const;

 private:
  std::size_t fixed_length() const {
    return magic == kMagic2 ? sizeof(StoredRecord2) : sizeof(blk_io_trace);
  }
  void swap_bytes();
  void parse_version_2(std::string_view stored, bool swapped);
};

// The inverse of Record::letter(), with the category that the kernel gives that action. It is 0
// for other letters.
std::uint32_t action_of(char letter);

// Appends a record of the first version, which every tool reads.
void append_record(std::string& to, blk_io_trace record, std::string_view payload);

// Whether a file that begins so is a blktrace recording, of any version and byte order.
bool has_magic(std::string_view start);

}  // namespace iopro::blktrace
