#include "vcd/fst.h"

#include <endian.h>
#include <unistd.h>

#include <fstream>

#include "profiler-core/error.h"

namespace iopro::vcd {
namespace {

// The file is a chain of blocks, each a type and a length, and the last lists the signals.
bool is_whole(const std::filesystem::path& fst) {
  constexpr char kHierarchyLz4 = 6;
  constexpr char kHierarchyLz4Twice = 7;
  std::ifstream file(fst, std::ios::binary);
  std::uint64_t end = 0;
  std::uint64_t length = 0;
  char type = 0;
  while (file.get(type) && file.read(reinterpret_cast<char*>(&length), sizeof length)) {
    end += 1 + be64toh(length);
    file.seekg(static_cast<std::streamoff>(end));
  }
  return end == file_size(fst) && (type == kHierarchyLz4 || type == kHierarchyLz4Twice);
}

}  // namespace

void FstConverter::convert(int dump, const std::filesystem::path& fst,
                           std::string_view name) const {
  lseek(dump, 0, SEEK_SET);
  program_.run({"--vcdname=-", "--fstname=" + fst.native()}, dump);
  // vcd2fst does not report a write that failed.
  if (!is_whole(fst)) throw Error("{}: vcd2fst left it cut short; is the disk full?", name);
}

}  // namespace iopro::vcd
