// Threads with names of their own each append a page to a file. The main thread does no I/O.
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <string>
#include <thread>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  using workload::checked;
  workload::need_arguments(argc, 1, "FILE");
  for (const char* name : {"pool-1", "pool-2"}) {
    std::thread([&] {
      checked(prctl(PR_SET_NAME, name), "prctl");
      const int fd = checked(open(argv[1], O_WRONLY | O_CREAT | O_APPEND, 0600), "open");
      checked(write(fd, std::string(workload::kPage, 'x').data(), workload::kPage), "write");
      checked(close(fd), "close");
    }).join();
  }
}
