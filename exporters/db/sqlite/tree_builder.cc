#include "exporters/db/sqlite/tree_builder.h"

#include <bit>
#include <cstring>

#include "exporters/db/schema/schema.h"

namespace iopro::sqlite {
namespace {

constexpr std::size_t kLeafHeaderBytes = 8;
constexpr std::size_t kChildBytes = 4;
constexpr std::size_t kPointerBytes = 2;
// For a child's number, a size and a rowid.
constexpr std::size_t kRoomBeforeRecord = 24;
using CellBuffer = std::array<std::uint8_t, kRoomBeforeRecord + 1 + 9 * kMostColumns>;

struct SerialType {
  std::uint8_t code;
  std::uint8_t bytes;
};

// The smallest type for an integer, by the number of its bits apart from the sign.
constexpr auto kSerialTypes = [] {
  std::array<SerialType, 64> types{};
  for (std::size_t bits = 0; bits < types.size(); ++bits) {
    const auto bytes = static_cast<std::uint8_t>(bits / 8 + 1);
    types[bits] =
        bytes <= 4 ? SerialType{bytes, bytes} : (bytes <= 6 ? SerialType{5, 6} : SerialType{6, 8});
  }
  return types;
}();

// Writes a record with `nulls` NULLs in place of its first values, and returns its end.
std::uint8_t* put_record(std::uint8_t* to, std::span<const std::int64_t> values,
                         std::size_t nulls = 0) {
  constexpr std::uint8_t kNullType = 0;
  constexpr std::uint8_t kZeroType = 8;  // and 9 stands for 1
  static_assert(std::endian::native == std::endian::little);
  to[0] = static_cast<std::uint8_t>(1 + values.size());
  to[1] = kNullType;
  std::uint8_t* type = to + 1 + nulls;
  std::uint8_t* body = to + 1 + values.size();
  for (const std::int64_t value : values.subspan(nulls)) {
    const auto bits = static_cast<std::uint64_t>(value);
    if (bits <= 1) {
      *type++ = static_cast<std::uint8_t>(kZeroType + bits);
    } else if (value == sql::kNull) {
      *type++ = kNullType;
    } else {
      const SerialType serial = kSerialTypes[std::bit_width((value < 0 ? ~bits : bits) | 1)];
      const std::uint64_t big_endian = __builtin_bswap64(bits << (64 - 8 * serial.bytes));
      std::memcpy(body, &big_endian, sizeof big_endian);
      body += serial.bytes;
      *type++ = serial.code;
    }
  }
  return body;
}

// Writes a number below 2^56 so that it ends at `end`, and returns its start.
std::uint8_t* put_varint_before(std::uint8_t* end, std::uint64_t number) {
  *--end = number & 0x7f;
  while ((number >>= 7) != 0) *--end = number | 0x80;
  return end;
}

}  // namespace

void TreeBuilder::add_cell(std::size_t height, Cell cell) {
  const auto used = [](const Level& level) {
    return level.header_bytes + level.cells * kPointerBytes;
  };
  if (height == levels_.size() ||
      used(*levels_[height]) + kPointerBytes + cell.size() > levels_[height]->content) {
    begin_page(height);
  }
  Level& level = *levels_[height];
  level.content -= level.last_cell_bytes = cell.size();
  std::memcpy(&level.page[level.content], cell.data(), cell.size());
  put_number<kPointerBytes>(&level.page[used(level)], level.content);
  ++level.cells;
}

// Writes the full page at this height, if there is one, and tells the page above of it.
void TreeBuilder::begin_page(std::size_t height) {
  if (height == levels_.size()) {
    levels_.emplace_back(std::make_unique<Level>())->header_bytes =
        kLeafHeaderBytes + (height > 0 ? kChildBytes : 0);
    return;
  }
  Level& level = *levels_[height];
  CellBuffer divider;
  std::uint8_t* start = divider.data() + divider.size();
  PageNumber last_child{};
  if (height == 0 && kind_ == Kind::table) {
    start = put_varint_before(start, last_rowid_);
  } else {
    // Everywhere else, the page's last cell moves up to divide it from the next.
    Cell last(&level.page[level.content], level.last_cell_bytes);
    level.content += last.size();
    --level.cells;
    if (height > 0) {
      last_child = PageNumber{number_at(last.data())};
      last = last.subspan(kChildBytes);
    }
    start -= last.size();
    std::memcpy(start, last.data(), last.size());
  }
  start -= kChildBytes;
  put_number<kChildBytes>(start, raw(file_.append(close_page(height, last_child))));
  level.cells = 0;
  level.content = kPageBytes;
  add_cell(height + 1, {start, divider.data() + divider.size()});
}

const Page& TreeBuilder::close_page(std::size_t height, PageNumber last_child) {
  constexpr std::uint8_t kIndexPage = 2;
  constexpr std::uint8_t kTablePage = 5;
  constexpr std::uint8_t kLeaf = 8;
  Level& level = *levels_[height];
  level.page[0] = (kind_ == Kind::table ? kTablePage : kIndexPage) | (height == 0 ? kLeaf : 0);
  put_number<2>(&level.page[3], level.cells);
  put_number<2>(&level.page[5], level.content);
  if (height > 0) put_number<kChildBytes>(&level.page[kLeafHeaderBytes], raw(last_child));
  return level.page;
}

void TreeBuilder::add_row(std::int64_t rowid, std::span<const std::int64_t> values,
                          bool first_is_rowid) {
  CellBuffer cell;
  std::uint8_t* record = &cell[kRoomBeforeRecord];
  std::uint8_t* end = put_record(record, values, first_is_rowid ? 1 : 0);
  add_cell(0, {put_varint_before(put_varint_before(record, rowid), end - record), end});
  last_rowid_ = rowid;
}

void TreeBuilder::add_index_entry(std::span<const std::int64_t> values) {
  CellBuffer cell;
  std::uint8_t* record = &cell[kRoomBeforeRecord];
  std::uint8_t* end = put_record(record, values);
  add_cell(0, {put_varint_before(record, end - record), end});
}

void TreeBuilder::finish() {
  PageNumber last_child{};
  for (std::size_t height = 0; height < levels_.size(); ++height) {
    const Page& page = close_page(height, last_child);
    if (height + 1 < levels_.size()) {
      last_child = file_.append(page);
    } else {
      file_.replace(root_, page);
    }
  }
}

}  // namespace iopro::sqlite
