// Adds pages to a database file behind SQLite's back. https://www.sqlite.org/fileformat2.html
// describes the format.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <string>

#include "profiler-core/io/descriptor.h"

namespace iopro::sqlite {

inline constexpr std::size_t kPageBytes = 16384;
using Page = std::array<std::uint8_t, kPageBytes>;
enum class PageNumber : std::uint32_t { none };

// Numbers in the file are big-endian.
template <std::size_t kBytes>
void put_number(std::uint8_t* to, std::uint32_t number) {
  for (std::size_t at = 0; at < kBytes; ++at) to[at] = number >> 8 * (kBytes - 1 - at);
}

inline std::uint32_t number_at(const std::uint8_t* from) {
  return std::uint32_t{from[0]} << 24 | from[1] << 16 | from[2] << 8 | from[3];
}

// This and SQLite take turns: SQLite must be outside any transaction from the first write here
// until hand_back().
class PageFile {
 public:
  // `name` is for errors.
  PageFile(const std::filesystem::path& path, std::string name);

  PageNumber append(const Page& page);
  void replace(PageNumber number, const Page& page);
  // Tells SQLite of the file's new size, and that what it has cached is out of date.
  void hand_back();

 private:
  void take_over();
  void write_at(std::size_t offset, std::span<const std::uint8_t> bytes);

  Descriptor file_;
  std::string name_;
  std::array<std::uint8_t, 100> header_{};
  std::uint32_t pages_ = 0;  // 0 while it is SQLite's turn
};

}  // namespace iopro::sqlite
