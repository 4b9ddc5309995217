// A column pack holds whole chunks with their events sorted into columns, which zstd compresses far
// better. docs/log-format.md gives the layout.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "profiler-core/sources/log/format.h"

namespace iopro {

inline constexpr std::uint32_t kPackMagic = 0x4b415089;  // "\x89PAK"
inline constexpr std::uint32_t kMaxPackBytes = 3 << 19;

struct PackHeader {
  std::uint32_t magic = kPackMagic;
  std::uint32_t bytes = 0;  // with this header
  std::uint32_t chunks = 0;
  std::uint32_t events = 0;
};

// A chunk's events, once all are known to be whole.
struct CheckedEvents {
  std::int64_t count = 0;
  std::uint64_t last_ticks = 0;
};

class Packer {
 public:
  // Appends a pack of `chunks`, which must be valid. Returns the offsets in `out` where the kind of
  // content changes, which are good places for a compressor to begin a new block.
  std::vector<std::size_t> pack(std::span<const std::byte> chunks, const EventLengths& lengths,
                                std::vector<std::byte>& out);
  // Replaces `chunks`. False if the pack is damaged.
  bool unpack(std::span<const std::byte> pack, const EventLengths& lengths,
              std::vector<std::byte>& chunks);
  // For each chunk of the last unpack(). One that has none must still have its events checked.
  std::span<const std::optional<CheckedEvents>> checked() const { return checked_; }

 private:
  // The events of one type and argument, each a head and a payload of fixed length.
  struct Table {
    std::uint32_t rows = 0;
    std::uint16_t width = 0;  // in words
    bool is_plain = false;
    std::uint32_t* next = nullptr;
  };
  static constexpr std::size_t kKinds = 1 << (IOPRO_TYPE_BITS + IOPRO_ARG_BITS);

  // Counts kinds_ into tables_. Returns how many bytes their columns take in a pack.
  std::size_t count_rows(const EventLengths& lengths);
  void make_tables();
  bool restore_chunks(std::span<const std::byte> headers, std::span<const std::byte> variable,
                      const EventLengths& lengths, std::span<std::byte> out);

  std::vector<std::uint16_t> kinds_;
  std::vector<Table> tables_;
  std::vector<std::uint16_t> used_;
  std::vector<std::uint32_t> words_;
  std::vector<std::uint32_t> values_;  // of one column
  std::vector<std::optional<CheckedEvents>> checked_;
};

}  // namespace iopro
