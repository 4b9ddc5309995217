#include "profiler-core/io/spill_file.h"

#include <unistd.h>

#include "profiler-core/error.h"

namespace iopro {
namespace {

std::string name() { return "a temporary file in " + temporary_folder().native(); }

}  // namespace

void SpillFile::append(std::span<const std::byte> bytes) {
  if (!file_) file_ = temporary_file();
  write_all(file_.get(), bytes, name());
}

void SpillFile::read(std::size_t offset, std::span<std::byte> into) const {
  if (into.empty()) return;
  if (pread(file_.get(), into.data(), into.size(), static_cast<off_t>(offset)) !=
      std::ssize(into)) {
    throw system_error(name());
  }
}

}  // namespace iopro
