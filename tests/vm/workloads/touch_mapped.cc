// Loads from or stores to some pages of a file through a shared mapping, and exits.
#include <fcntl.h>

#include <string>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  using workload::kPage;
  workload::need_arguments(argc, 4, "load|store FILE FIRST_PAGE PAGES");
  const bool store = std::string(argv[1]) == "store";
  const int fd = workload::checked(open(argv[2], O_RDWR), argv[2]);
  const auto offset = static_cast<off_t>(std::stoul(argv[3]) * kPage);
  const std::size_t size = std::stoul(argv[4]) * kPage;
  volatile char* memory = workload::map(size, MAP_SHARED, fd, offset);
  for (std::size_t at = 0; at < size; at += kPage) {
    if (store) {
      memory[at] = 1;
    } else if (memory[at] != 0) {
      errx(EXIT_FAILURE, "the file should hold zeros");
    }
  }
}
