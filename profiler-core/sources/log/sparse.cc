#include "profiler-core/sources/log/sparse.h"

#include <array>
#include <bit>
#include <cstring>

#include "profiler-core/sources/log/format.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace iopro {
namespace {

constexpr std::size_t kItemsPerMaskByte = 8;

#if defined(__x86_64__)
// For each mask byte, the indexes that make a shuffle drop the zeros, or put them back. The index
// of a zero to put back has its top bit set.
template <typename Item>
constexpr auto make_shuffles(bool dropping) {
  std::array<std::array<Item, kItemsPerMaskByte>, 256> shuffles{};
  for (std::size_t mask = 0; mask < shuffles.size(); ++mask) {
    shuffles[mask].fill(static_cast<Item>(~Item{0}));
    for (Item item = 0, kept = 0; item < kItemsPerMaskByte; ++item) {
      if ((mask >> item & 1) != 0) continue;
      shuffles[mask][dropping ? kept : item] = dropping ? item : kept;
      ++kept;
    }
  }
  return shuffles;
}

template <typename Item, bool kDropping>
alignas(kBlockBytes) constexpr auto kShuffles = make_shuffles<Item>(kDropping);

// For each mask byte, the length of the items that are kept.
template <typename Item>
constexpr auto kKeptBytes = [] {
  std::array<std::size_t, 256> bytes{};
  for (unsigned mask = 0; mask < bytes.size(); ++mask) {
    bytes[mask] = (kItemsPerMaskByte - std::popcount(mask)) * sizeof(Item);
  }
  return bytes;
}();

// Moves the eight items of one mask byte.
template <typename Item, bool kDropping>
[[gnu::target("avx2"), gnu::always_inline]] inline void shuffle(const std::byte* from,
                                                                std::size_t mask, std::byte* to) {
  const void* indexes = &kShuffles<Item, kDropping>[mask];
  if constexpr (sizeof(Item) == 1) {
    _mm_storeu_si64(to, _mm_shuffle_epi8(_mm_loadu_si64(from), _mm_loadu_si64(indexes)));
  } else {
    const __m256i order = _mm256_load_si256(static_cast<const __m256i*>(indexes));
    __m256i items = _mm256_permutevar8x32_epi32(
        _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from)), order);
    if constexpr (!kDropping) items = _mm256_andnot_si256(_mm256_srai_epi32(order, 31), items);
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to), items);
  }
}

template <typename Item>
[[gnu::target("avx2")]] std::size_t drop_with_avx2(const std::byte* items, std::size_t blocks,
                                                   std::byte* masks, std::byte* kept) {
  std::byte* next = kept;
#pragma GCC unroll 4
  for (std::size_t block = 0; block < blocks; ++block, masks += kMaskBytes<Item>) {
    const __m256i values = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(items));
    const __m256i zero = _mm256_setzero_si256();
    const auto mask = static_cast<std::uint32_t>(
        sizeof(Item) == 1
            ? _mm256_movemask_epi8(_mm256_cmpeq_epi8(values, zero))
            : _mm256_movemask_ps(_mm256_castsi256_ps(_mm256_cmpeq_epi32(values, zero))));
    std::memcpy(masks, &mask, kMaskBytes<Item>);
#pragma GCC unroll 4
    for (std::size_t part = 0; part < kMaskBytes<Item>; ++part) {
      const std::size_t bits = sizeof(Item) == 1 ? mask >> 8 * part & 0xff : mask;
      shuffle<Item, true>(items, bits, next);
      items += kItemsPerMaskByte * sizeof(Item);
      next += kKeptBytes<Item>[bits];
    }
  }
  return static_cast<std::size_t>(next - kept);
}

template <typename Item>
[[gnu::target("avx2")]] void restore_with_avx2(const std::byte* kept, const std::byte* masks,
                                               std::size_t blocks, std::byte* items) {
#pragma GCC unroll 4
  for (std::size_t part = 0; part < blocks * kMaskBytes<Item>; ++part) {
    const auto bits = std::to_integer<std::size_t>(masks[part]);
    shuffle<Item, false>(kept, bits, items + part * kItemsPerMaskByte * sizeof(Item));
    kept += kKeptBytes<Item>[bits];
  }
}
#endif

}  // namespace

bool has_avx2() {
#if defined(__x86_64__)
  return __builtin_cpu_supports("avx2");
#else
  return false;
#endif
}

template <typename Item>
std::size_t drop_zeros(const std::byte* items, std::size_t blocks, std::byte* masks,
                       std::byte* kept, [[maybe_unused]] bool use_avx2) {
#if defined(__x86_64__)
  if (use_avx2) return drop_with_avx2<Item>(items, blocks, masks, kept);
#endif
  std::size_t length = 0;
  for (std::size_t part = 0; part < blocks * kMaskBytes<Item>; ++part) {
    unsigned bits = 0;
#pragma GCC unroll 8
    for (std::size_t bit = 0; bit < kItemsPerMaskByte; ++bit, items += sizeof(Item)) {
      const auto item = load<Item>(items);
      const unsigned is_kept = item != 0 ? 1 : 0;
      std::memcpy(kept + length, &item, sizeof item);
      length += is_kept * sizeof item;
      bits |= is_kept << bit;
    }
    masks[part] = ~static_cast<std::byte>(bits);
  }
  return length;
}

template <typename Item>
void restore_zeros(const std::byte* kept, const std::byte* masks, std::size_t blocks,
                   std::byte* items, [[maybe_unused]] bool use_avx2) {
#if defined(__x86_64__)
  if (use_avx2) return restore_with_avx2<Item>(kept, masks, blocks, items);
#endif
  std::memset(items, 0, blocks * kBlockBytes);
  for (std::size_t part = 0; part < blocks * kMaskBytes<Item>; ++part) {
    for (auto bits = std::to_integer<unsigned>(~masks[part]); bits != 0; bits &= bits - 1) {
      const std::size_t index = part * kItemsPerMaskByte + std::countr_zero(bits);
      std::memcpy(items + index * sizeof(Item), kept, sizeof(Item));
      kept += sizeof(Item);
    }
  }
}

template std::size_t drop_zeros<std::uint8_t>(const std::byte*, std::size_t, std::byte*, std::byte*,
                                              bool);
template std::size_t drop_zeros<std::uint32_t>(const std::byte*, std::size_t, std::byte*,
                                               std::byte*, bool);
template void restore_zeros<std::uint8_t>(const std::byte*, const std::byte*, std::size_t,
                                          std::byte*, bool);
template void restore_zeros<std::uint32_t>(const std::byte*, const std::byte*, std::size_t,
                                           std::byte*, bool);

}  // namespace iopro
