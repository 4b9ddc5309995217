// Has f2fs collect garbage in the foreground, until there is none left.
#include <fcntl.h>
#include <linux/f2fs.h>
#include <sys/ioctl.h>

#include "tests/vm/workloads/checked.h"

int main(int argc, char** argv) {
  workload::need_arguments(argc, 1, "FOLDER");
  const int fd = workload::checked(open(argv[1], O_RDONLY | O_DIRECTORY), argv[1]);
  __u32 foreground = 1;
  workload::checked(ioctl(fd, F2FS_IOC_GARBAGE_COLLECT, &foreground), "collecting");
  for (int round = 0; round < 8 && ioctl(fd, F2FS_IOC_GARBAGE_COLLECT, &foreground) == 0; ++round) {
  }
}
