// An XOR pack holds whole chunks as the bits in which each event differs from a similar earlier
// one. It is larger than a compressed column pack, but several times as cheap to make.
// docs/log-format.md gives the layout.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "profiler-core/sources/log/format.h"
#include "profiler-core/sources/log/sparse.h"

namespace iopro {

inline constexpr std::uint32_t kXorPackMagic = 0x524f5889;  // "\x89XOR"
// A log that may hold XOR packs has this version. It is the newest that this release reads.
inline constexpr std::uint32_t kXorPackVersion = 2;

class XorPacker {
 public:
  struct Packed {
    std::span<const std::byte> bytes;  // valid until the next call
    std::int64_t events = 0;           // not counting annotations
  };

  explicit XorPacker(bool use_avx2 = has_avx2()) : use_avx2_(use_avx2) {}

  // The lengths of the chunks must be valid, but their events need not be. `chunks` is left as it
  // was.
  Packed pack(std::vector<std::byte>& chunks, const EventLengths& lengths);
  // The result is valid until the next call, and its events are still to be checked. It is empty if
  // the pack is damaged.
  std::span<const std::byte> unpack(std::span<const std::byte> pack, const EventLengths& lengths);

 private:
  bool use_avx2_;
  // These only grow, so that they need not be cleared for each pack.
  std::vector<std::byte> differences_;
  std::vector<std::byte> words_;
  std::vector<std::byte> packed_;
  std::vector<std::byte> chunks_;
};

}  // namespace iopro
