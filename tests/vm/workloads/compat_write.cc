// Writes 4,099 bytes to standard output through x86's 32-bit system call entry.
#include "tests/vm/workloads/checked.h"

int main() {
#ifdef __x86_64__
  constexpr int kCompatWrite = 4;  // in the 64-bit table, 4 is stat
  constexpr int kSize = 4099;
  const char* buffer = workload::map(kSize, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT);
  int result = kCompatWrite;
  asm volatile("int $0x80" : "+a"(result) : "b"(1), "c"(buffer), "d"(kSize) : "memory");
  return result == kSize ? EXIT_SUCCESS : EXIT_FAILURE;
#else
  errx(EXIT_FAILURE, "this is not x86-64");
#endif
}
