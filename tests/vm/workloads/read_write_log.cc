// Prints, as CSV, the writes in a log that `scripts/vm --log-writes` kept, with a row for each
// sector that is a line of text. The log has the format of Linux's dm-log-writes.
// FIRST and END limit it to a range of the disk's count of sectors written since the boot.
#include <algorithm>
#include <array>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <string>
#include <string_view>

#include "tests/vm/workloads/checked.h"

namespace workload {
namespace {

constexpr std::size_t kSector = 512;
constexpr std::uint64_t kDiscardFlag = 4;

// Each entry takes one sector, and a write's data follows it.
struct Entry {
  std::uint64_t lba;
  std::uint64_t sectors;
  std::uint64_t flags;
  std::array<char, kSector - 3 * sizeof(std::uint64_t)> rest;
};

bool is_line(std::string_view sector) {
  return sector.back() == '\n' && std::all_of(sector.begin(), sector.end() - 1, [](char c) {
           return c >= ' ' && c <= '~' && c != '"';
         });
}

void print_write(std::istream& log, const Entry& entry, std::uint64_t position) {
  const std::string write = std::to_string(position) + ',' + std::to_string(entry.lba) + ',' +
                            std::to_string(entry.sectors * kSector) + ',';
  std::cout << write << '\n';
  std::string sector(kSector, '\0');
  for (std::uint64_t left = entry.sectors; left > 0; --left) {
    if (!log.read(sector.data(), kSector)) errx(EXIT_FAILURE, "the log ends inside a write");
    if (is_line(sector)) std::cout << write << '"' << sector.substr(0, kSector - 1) << "\"\n";
  }
}

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  using namespace workload;
  need_arguments(argc, 3, "LOG FIRST END");
  std::ifstream log(argv[1], std::ios::binary);
  const std::uint64_t first = std::stoull(argv[2]);
  const std::uint64_t end = std::stoull(argv[3]);
  std::cout << "position,lba,size,line\n";
  log.seekg(kSector);  // past the superblock
  for (std::uint64_t position = 0; position < end;) {
    Entry entry{};
    if (!log.read(reinterpret_cast<char*>(&entry), kSector)) errx(EXIT_FAILURE, "the log is short");
    if (entry.sectors == 0 || (entry.flags & kDiscardFlag) != 0) continue;
    if (position >= first) {
      print_write(log, entry, position);
    } else {
      log.seekg(static_cast<std::streamoff>(entry.sectors * kSector), std::ios::cur);
    }
    position += entry.sectors;
  }
}
