// Pushes some pages of its own memory out to swap, and then uses them again.
#include <unistd.h>

#include <algorithm>
#include <string>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  workload::need_arguments(argc, 1, "PAGES");
  const std::size_t size = std::stoul(argv[1]) * workload::kPage;
  char* memory = workload::map(size, MAP_PRIVATE | MAP_ANONYMOUS);
  std::fill_n(memory, size, 'x');
  workload::checked(madvise(memory, size, MADV_PAGEOUT), "madvise");
  // Written pages stay in the swap cache until the next reclaim, which the test asks for.
  char go = 0;
  workload::checked(write(STDOUT_FILENO, "\n", 1), "write");
  workload::checked(read(STDIN_FILENO, &go, 1), "read");
  return std::all_of(memory, memory + size, [](char c) { return c == 'x'; }) ? 0 : 1;
}
