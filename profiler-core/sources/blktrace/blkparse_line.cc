#include "profiler-core/sources/blktrace/blkparse_line.h"

#include <endian.h>

#include <algorithm>
#include <charconv>
#include <limits>
#include <utility>

namespace iopro::blktrace {
namespace {

// Each method passes over blanks, and takes what it is asked for if that comes next.
class LineScanner {
 public:
  explicit LineScanner(std::string_view text) : rest_(text) {}

  bool take(char wanted) {
    const bool found = rest().starts_with(wanted);
    rest_.remove_prefix(found ? 1 : 0);
    return found;
  }
  template <typename Number>
  bool number(Number& value, int base = 10) {
    rest();
    const auto [end, failure] = std::from_chars(rest_.begin(), rest_.end(), value, base);
    if (failure == std::errc()) rest_ = {end, rest_.end()};
    return failure == std::errc();
  }
  std::string_view word() {
    const std::size_t length = rest().find(' ');
    const std::string_view found = rest_.substr(0, length);
    rest_.remove_prefix(found.size());
    return found;
  }
  bool device(std::uint32_t& value) {
    std::uint32_t major = 0;
    std::uint32_t minor = 0;
    if (!number(major) || !take(',') || !number(minor)) return false;
    value = device_number(major, minor);
    return major_of(value) == major && minor_of(value) == minor;
  }
  bool time(__u64& value) {
    constexpr std::size_t kDecimals = 9;
    std::uint32_t seconds = 0;
    std::uint32_t nanos = 0;
    if (!number(seconds) || !take('.')) return false;
    const std::size_t before = rest().size();
    if (!number(nanos) || before - rest_.size() != kDecimals) return false;
    value = std::uint64_t{seconds} * 1'000'000'000 + nanos;
    return true;
  }
  // A name may itself hold brackets.
  bool bracketed(std::string_view& text) {
    if (!take('[')) return false;
    const std::size_t end = rest_.rfind(']');
    if (end == std::string_view::npos) return false;
    text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return true;
  }
  std::string_view rest() {
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
    return rest_;
  }

 private:
  std::string_view rest_;
};

// The inverse of the letters such as "FWS". It is 0 for others.
unsigned categories_of_letters(std::string_view letters) {
  constexpr std::string_view kKinds = "RNWD";
  constexpr std::array<unsigned, 4> kKindBits{BLK_TC_READ, BLK_TC_READ, BLK_TC_WRITE,
                                              BLK_TC_WRITE | BLK_TC_DISCARD};
  constexpr std::string_view kFlags = "FASM";
  constexpr std::array<unsigned, 4> kFlagBits{BLK_TC_FUA, BLK_TC_AHEAD, BLK_TC_SYNC, BLK_TC_META};
  unsigned bits = letters.starts_with('F') ? BLK_TC_FLUSH : 0;
  letters.remove_prefix(bits != 0 ? 1 : 0);
  if (letters.empty() || kKinds.find(letters[0]) == std::string_view::npos) return 0;
  bits |= kKindBits.at(kKinds.find(letters[0]));
  for (const char flag : letters.substr(1)) {
    if (kFlags.find(flag) == std::string_view::npos) return 0;
    bits |= kFlagBits.at(kFlags.find(flag));
  }
  return bits;
}

template <typename Value>
std::string as_payload(const Value& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

bool set_sectors(Record& record, std::uint64_t sectors) {
  record.bytes = sectors * kSectorBytes;
  return sectors <= std::numeric_limits<std::uint32_t>::max() / kSectorBytes;
}

// "(12 00 24 ..)", where the dots stand for more zeros.
bool scan_packet(LineScanner& scan, BlkparseLine& line) {
  constexpr int kHexadecimal = 16;
  if (!scan.take('(')) return true;
  for (unsigned char byte = 0; scan.number(byte, kHexadecimal);) {
    line.payload += static_cast<char>(byte);
  }
  if (scan.take('.') && scan.take('.')) line.payload += '\0';
  return scan.take(')');
}

// "SECTOR + COUNT", or less where there is no data. A passthrough command has its bytes instead.
bool scan_extent(LineScanner& scan, BlkparseLine& line, bool completion) {
  Record& record = line.record;
  const bool has_number = scan.number(record.sector);
  if (std::uint64_t sectors = 0; scan.take('+')) {
    if (!has_number || !scan.number(sectors) || !set_sectors(record, sectors)) return false;
  } else if (has_number != completion) {
    record.action |= category(BLK_TC_PC);
    record.bytes = std::exchange(record.sector, 0);
    return scan_packet(scan, line);
  }
  // What `blkparse -t` adds.
  std::uint64_t elapsed = 0;
  return !scan.take('(') || (scan.number(elapsed) && scan.take(')'));
}

bool scan_remap(LineScanner& scan, BlkparseLine& line) {
  std::uint32_t from = 0;
  std::uint64_t sector = 0;
  const bool whole = scan_extent(scan, line, false) && scan.take('<') && scan.take('-') &&
                     scan.take('(') && scan.device(from) && scan.take(')') && scan.number(sector);
  line.payload =
      as_payload(blk_io_trace_remap{htobe32(from), htobe32(line.record.device), htobe64(sector)});
  return whole;
}

// What follows the action and its letters.
bool scan_details(LineScanner& scan, BlkparseLine& line) {
  Record& record = line.record;
  std::uint64_t number = 0;
  switch (record.letter()) {
    case 'm':
      line.payload = scan.rest();
      return true;
    case 'A':
      return scan_remap(scan, line);
    case 'C':
    case 'R': {
      int error = 0;
      if (!scan_extent(scan, line, true) || !scan.take('[') || !scan.number(error)) return false;
      record.error = static_cast<std::uint16_t>(error);
      return scan.take(']');
    }
    case 'X':
      if (!scan.number(record.sector) || !scan.take('/') || !scan.number(number)) return false;
      line.payload = as_payload(htobe64(number));
      // Device mapper names the same sector twice, and no size.
      return set_sectors(record, number > record.sector ? number - record.sector : 1) &&
             scan.bracketed(line.comm);
    case 'U':
    case 'T':
      if (!scan.bracketed(line.comm) || !scan.number(number)) return false;
      line.payload = as_payload(htobe64(number));
      return true;
    default:
      return scan_extent(scan, line, false) && scan.bracketed(line.comm);
  }
}

bool scan_event(LineScanner& scan, BlkparseLine& line) {
  Record& record = line.record;
  // blkparse prints the sequence number with a sign.
  std::int64_t sequence = 0;
  if (!scan.number(sequence) || !scan.time(record.time) || !scan.number(record.pid)) return false;
  record.sequence = static_cast<std::uint32_t>(sequence);
  const std::string_view action = scan.word();
  const unsigned categories = categories_of_letters(scan.word());
  const std::uint32_t code = action == "UT"       ? action_of('T')
                             : action.size() == 1 ? action_of(action[0])
                                                  : 0;
  record.action = code | (action == "m" ? 0 : category(categories));
  return code != 0 && categories != 0 && scan_details(scan, line) &&
         line.payload.size() <= std::numeric_limits<std::uint16_t>::max();
}

}  // namespace

BlkparseLine BlkparseLine::parse(std::string_view text) {
  BlkparseLine line;
  LineScanner scan(text);
  if (scan.device(line.record.device) && scan.number(line.record.cpu)) {
    line.kind = scan_event(scan, line) ? Kind::event : Kind::damaged_event;
  }
  return line;
}

}  // namespace iopro::blktrace
