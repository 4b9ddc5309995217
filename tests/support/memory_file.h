// Bytes that can be opened by a path, and leave nothing behind.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "profiler-core/io/descriptor.h"

namespace iopro::test {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes) : file_(::memfd_create("log", 0)) {
    write_all(file_.get(), bytes, "a file in memory");
  }

  // Child processes can open it too.
  std::filesystem::path path() const { return "/proc/self/fd/" + std::to_string(file_.get()); }
  Descriptor open() const { return open_file(path(), O_RDONLY); }

 private:
  Descriptor file_;
};

}  // namespace iopro::test
