// Usage: retitle FILE TITLE [ARGUMENT]..
//
// Writes TITLE over its whole command line, as setproctitle() does. A % in it stands for the
// further arguments. It then writes a byte to FILE, and waits to be killed.
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  if (argc < 3) errx(EXIT_FAILURE, "arguments: FILE TITLE [ARGUMENT]..");
  const std::string path = argv[1];
  std::string title = argv[2];
  std::string arguments;
  for (int index = 3; index < argc; ++index) arguments += std::string(" ") + argv[index];
  if (const std::size_t at = title.find('%'); at != std::string::npos)
    title.replace(at, 1, arguments);

  char* const end = argv[argc - 1] + std::strlen(argv[argc - 1]);
  std::fill(argv[0], end, '\0');
  std::ranges::copy(title, argv[0]);
  workload::checked(write(workload::checked(creat(path.c_str(), 0600), "creat"), "x", 1), "write");
  pause();
}
