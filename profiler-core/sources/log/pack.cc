#include "profiler-core/sources/log/pack.h"

#include <algorithm>
#include <utility>

namespace iopro {
namespace {

constexpr int kKindBits = IOPRO_TYPE_BITS + IOPRO_ARG_BITS;
constexpr std::size_t kDeltaBytes = 3;
// Rows are copied this much at a time, so their buffers have this much room to spare.
constexpr std::size_t kCopyBytes = 32;

// Zigzag encoding: small differences of either sign become small numbers.
std::uint32_t fold(std::uint32_t difference) { return difference << 1 ^ -(difference >> 31); }
std::uint32_t unfold(std::uint32_t folded) { return folded >> 1 ^ -(folded & 1); }

// A column holds the lowest byte of every value, then the next byte of every value, and so on.
template <std::size_t kBytes>
void scatter(std::uint32_t value, std::byte* at, std::size_t stride) {
#pragma GCC unroll 4
  for (std::size_t byte = 0; byte < kBytes; ++byte) {
    at[byte * stride] = static_cast<std::byte>(value >> 8 * byte);
  }
}

// The values go into an array of their own, so that the compiler can use vectors.
template <std::size_t kBytes, typename Convert>
void gather_column(const std::byte* __restrict column, std::size_t stride, std::size_t rows,
                   std::uint32_t* __restrict values, Convert convert) {
  for (std::size_t row = 0; row < rows; ++row) {
    const auto pair = [&](std::size_t low) -> std::uint16_t {
      const unsigned high =
          low + 1 < kBytes ? std::to_integer<unsigned>(column[row + (low + 1) * stride]) : 0;
      return std::to_integer<unsigned>(column[row + low * stride]) | high << 8;
    };
    values[row] = convert(pair(0) | std::uint32_t{pair(2)} << 16);
  }
}

template <typename Visit>
void each_event(std::span<const std::byte> chunks, const EventLengths& lengths, Visit visit) {
  while (!chunks.empty()) {
    const std::size_t bytes = load<iopro_chunk>(chunks.data()).bytes;
    for (std::size_t at = sizeof(iopro_chunk); at < bytes;) {
      const auto head = load<EventHead>(&chunks[at]);
      const std::size_t length = lengths.of(head.type(), &chunks[at]);
      visit(static_cast<std::uint16_t>(head.word % (1 << kKindBits)), chunks.subspan(at, length));
      at += length;
    }
    chunks = chunks.subspan(bytes);
  }
}

void append(std::vector<std::byte>& to, std::span<const std::byte> bytes) {
  to.insert(to.end(), bytes.begin(), bytes.end());
}

}  // namespace

std::size_t Packer::count_rows(const EventLengths& lengths) {
  tables_.resize(kKinds);
  for (const std::uint16_t kind : used_) tables_[kind] = {};
  used_.clear();
  for (std::uint16_t& kind : kinds_) kind %= kKinds;
  Table* const tables = tables_.data();
#pragma GCC unroll 4
  for (const std::uint16_t kind : kinds_) {
    if (tables[kind].rows++ == 0) [[unlikely]] {
      used_.push_back(kind);
    }
  }
  std::ranges::sort(used_);
  std::size_t bytes = 0;
  for (const std::uint16_t kind : used_) {
    const std::uint32_t words = lengths.words(kind % IOPRO_TYPES);
    Table& table = tables_[kind];
    table.width = 1 + (words == IOPRO_VARIABLE ? 0 : words);
    table.is_plain = words != IOPRO_VARIABLE && kind % IOPRO_TYPES != IOPRO_EV_TIME &&
                     table.width * kWordBytes <= kCopyBytes;
    bytes += table.rows * (kDeltaBytes + (table.width - 1) * kWordBytes);
  }
  return bytes;
}

void Packer::make_tables() {
  std::size_t words = 0;
  for (const std::uint16_t kind : used_)
    words += std::size_t{tables_[kind].rows} * tables_[kind].width;
  words_.resize(words + kCopyBytes / kWordBytes);
  std::uint32_t* next = words_.data();
  for (const std::uint16_t kind : used_) {
    tables_[kind].next = next;
    next += std::size_t{tables_[kind].rows} * tables_[kind].width;
  }
}

std::vector<std::size_t> Packer::pack(std::span<const std::byte> chunks,
                                      const EventLengths& lengths, std::vector<std::byte>& out) {
  kinds_.clear();
  each_event(chunks, lengths, [&](std::uint16_t kind, auto /*event*/) { kinds_.push_back(kind); });
  const std::size_t column_bytes = count_rows(lengths);
  make_tables();

  const std::size_t start = out.size();
  const std::size_t events = kinds_.size();
  PackHeader header{.events = static_cast<std::uint32_t>(events)};
  append(out, bytes_of(header));
  for (std::size_t at = 0; at < chunks.size(); at += load<iopro_chunk>(&chunks[at]).bytes) {
    append(out, chunks.subspan(at, sizeof(iopro_chunk)));
    ++header.chunks;
  }
  append(out, std::as_bytes(std::span(kinds_)));
  const std::size_t columns = out.size();
  out.resize(columns + column_bytes);
  each_event(chunks, lengths, [&](std::uint16_t kind, std::span<const std::byte> event) {
    Table& table = tables_[kind];
    std::memcpy(table.next, event.data(), table.width * kWordBytes);
    append(out, event.subspan(table.width * kWordBytes));
    table.next += table.width;
  });

  std::byte* deltas = out.data() + columns;
  std::byte* column = deltas + events * kDeltaBytes;
  const std::uint32_t* first = words_.data();
  for (const std::uint16_t kind : used_) {
    const std::size_t rows = tables_[kind].rows;
    const std::size_t width = tables_[kind].width;
    for (std::size_t row = 0; row < rows; ++row) {
      scatter<kDeltaBytes>(first[row * width] >> kKindBits, deltas++, events);
    }
    for (std::size_t word = 1; word < width; ++word, column += rows * kWordBytes) {
      std::uint32_t previous = 0;
      for (std::size_t row = 0; row < rows; ++row) {
        const std::uint32_t value = first[row * width + word];
        scatter<kWordBytes>(fold(value - std::exchange(previous, value)), column + row, rows);
      }
    }
    first += rows * width;
  }
  header.bytes = static_cast<std::uint32_t>(out.size() - start);
  std::memcpy(&out[start], &header, sizeof header);
  return {columns, columns + events, columns + 2 * events, columns + column_bytes};
}

bool Packer::unpack(std::span<const std::byte> pack, const EventLengths& lengths,
                    std::vector<std::byte>& chunks) {
  const auto header = load<PackHeader>(pack.data());
  const std::size_t events = header.events;
  const std::size_t header_bytes = header.chunks * sizeof(iopro_chunk);
  const std::size_t columns = sizeof header + header_bytes + events * sizeof(std::uint16_t);
  if (columns > pack.size()) return false;
  kinds_.resize(events);
  std::ranges::copy(pack.first(columns).last(events * sizeof(std::uint16_t)),
                    std::as_writable_bytes(std::span(kinds_)).begin());
  const std::size_t column_bytes = count_rows(lengths);
  if (column_bytes > pack.size() - columns) return false;
  make_tables();

  const std::byte* deltas = pack.data() + columns;
  const std::byte* column = deltas + events * kDeltaBytes;
  for (const std::uint16_t kind : used_) {
    if (!lengths.is_valid(kind % IOPRO_TYPES)) return false;
    std::uint32_t* first = tables_[kind].next;
    const std::size_t rows = tables_[kind].rows;
    const std::size_t width = tables_[kind].width;
    values_.resize(std::max(values_.size(), rows));
    std::uint32_t* const values = values_.data();
    gather_column<kDeltaBytes>(std::exchange(deltas, deltas + rows), events, rows, values,
                               [kind](std::uint32_t delta) { return kind | delta << kKindBits; });
#pragma GCC unroll 4
    for (std::size_t row = 0; row < rows; ++row) first[row * width] = values[row];
    for (std::size_t word = 1; word < width; ++word, column += rows * kWordBytes) {
      gather_column<kWordBytes>(column, rows, rows, values,
                                [](std::uint32_t folded) { return unfold(folded); });
      std::uint32_t value = 0;
#pragma GCC unroll 4
      for (std::size_t row = 0; row < rows; ++row) first[row * width + word] = value += values[row];
    }
  }
  const auto variable = pack.subspan(columns + column_bytes);
  const std::size_t size = header_bytes + words_.size() * kWordBytes - kCopyBytes + variable.size();
  chunks.resize(size + kCopyBytes);
  const bool whole = restore_chunks(pack.subspan(sizeof header, header_bytes), variable, lengths,
                                    std::span(chunks).first(size));
  chunks.resize(size);
  return whole;
}

// `out` has room for exactly the headers, the tables and the variable payloads.
bool Packer::restore_chunks(std::span<const std::byte> headers, std::span<const std::byte> variable,
                            const EventLengths& lengths, std::span<std::byte> out) {
  // Copies, as the compiler must assume that a store to `out` changes the members.
  auto kind = kinds_.begin();
  const auto last_kind = kinds_.end();
  Table* const tables = tables_.data();
  std::byte* const bytes = out.data();
  std::size_t at = 0;
  checked_.clear();
  for (; !headers.empty(); headers = headers.subspan(sizeof(iopro_chunk))) {
    const auto header = load<iopro_chunk>(headers.data());
    const std::size_t end = at + header.bytes;
    std::memcpy(bytes + at, &header, sizeof header);
    const auto first_kind = kind;
    std::uint64_t ticks = header.ticks;
    bool is_sound = true;
    for (at += sizeof header; at < end && kind != last_kind; ++kind) {
      Table& table = tables[*kind];
      const std::size_t width = table.width;
      const std::uint32_t* row = std::exchange(table.next, table.next + width);
      std::byte* const event = bytes + std::exchange(at, at + width * kWordBytes);
      ticks += EventHead{row[0]}.delta();
      std::memcpy(event, row, kCopyBytes);
      if (table.is_plain) [[likely]] {
        continue;
      }
      std::memcpy(event, row, width * kWordBytes);
      const std::uint8_t type = *kind % IOPRO_TYPES;
      if (type == IOPRO_EV_TIME) ticks = load<std::uint64_t>(event + kWordBytes);
      if (lengths.words(type) != IOPRO_VARIABLE) continue;
      if (variable.size() < kWordBytes) return false;
      const std::size_t size = whole_words(load<std::uint32_t>(variable.data()));
      if (size > variable.size()) return false;
      std::memcpy(bytes + at, variable.data(), size);
      at += size;
      variable = variable.subspan(size);
      is_sound &= lengths.checked({event, bytes + at}) != 0;
    }
    if (at != end) return false;
    checked_.emplace_back();
    if (is_sound) checked_.back() = {kind - first_kind, ticks};
  }
  return at == out.size();
}

}  // namespace iopro
