// Goes down a path of nested folders, making those that are missing, and writes a file at its end.
// With "chroot", that folder becomes the root first.
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <string>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  using workload::checked;
  workload::need_arguments(argc, 3, "FOLDER DEPTH chdir|chroot");
  checked(chdir(argv[1]), argv[1]);
  for (int level = std::stoi(argv[2]); level > 0; --level) {
    mkdir("d", 0700);
    checked(chdir("d"), "chdir");
  }
  if (std::string(argv[3]) == "chroot") checked(chroot("."), "chroot");
  // The recording starts now, when none of the path has been announced.
  std::raise(SIGSTOP);
  const int fd = checked(open("file", O_WRONLY | O_CREAT, 0600), "open");
  checked(write(fd, workload::map(workload::kPage, MAP_PRIVATE | MAP_ANONYMOUS), workload::kPage),
          "write");
  checked(fsync(fd), "fsync");
}
