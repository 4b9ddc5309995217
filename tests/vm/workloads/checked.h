// A workload that cannot do exactly what its test expects must stop.
#pragma once

#include <err.h>
#include <sys/mman.h>

#include <cstddef>
#include <cstdlib>

namespace workload {

inline constexpr std::size_t kPage = 4096;

template <typename Result>
Result checked(Result result, const char* what) {
  if (result < 0) err(EXIT_FAILURE, "%s", what);
  return result;
}

inline char* map(std::size_t size, int flags, int fd = -1, off_t offset = 0) {
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, fd, offset);
  if (memory == MAP_FAILED) err(EXIT_FAILURE, "mmap");
  return static_cast<char*>(memory);
}

inline void need_arguments(int argc, int count, const char* usage) {
  if (argc != count + 1) errx(EXIT_FAILURE, "arguments: %s", usage);
}

}  // namespace workload
