// Drops the zeros of an array and notes in masks where they were, and puts them back. Arrays are
// taken in blocks of 32 bytes. A mask has a bit for each item of a block, from the lowest, which is
// set if the item is zero.
#pragma once

#include <cstddef>
#include <cstdint>

namespace iopro {

inline constexpr std::size_t kBlockBytes = 32;

// Item is std::uint8_t or std::uint32_t.
template <typename Item>
inline constexpr std::size_t kMaskBytes = kBlockBytes / sizeof(Item) / 8;

// Whether the CPU has the vector instructions that make this quick.
bool has_avx2();

// Returns the length of `kept` in bytes. It may write up to a block past that.
template <typename Item>
std::size_t drop_zeros(const std::byte* items, std::size_t blocks, std::byte* masks,
                       std::byte* kept, bool use_avx2);

// It may read up to a block past the end of `kept`.
template <typename Item>
void restore_zeros(const std::byte* kept, const std::byte* masks, std::size_t blocks,
                   std::byte* items, bool use_avx2);

}  // namespace iopro
