// Calls whose file or result is easy to get wrong. Run it from a recorded disk, in a folder there
// that has the files a to e.
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <ctime>

#include "tests/vm/workloads/checked.h"

namespace workload {
namespace {

// In a page of the program that nothing has touched, and beyond what a fault maps around itself.
template <typename Value>
struct alignas(1 << 17) Untouched {
  Value value;
};
using Name = Untouched<std::array<char, 16>>;
const std::array<Name, 5> kNames{{{"a"}, {"b"}, {"c"}, {"d"}, {"/dev/null"}}};
const Untouched<timespec> kPause{{.tv_nsec = 1000}};
const Name kData{"data"};

void pass_untouched_arguments() {
  struct stat status {};
  checked(stat(kNames[0].value.data(), &status), "stat");
  const int fd = checked(open(kNames[1].value.data(), O_WRONLY), "open");
  checked(write(fd, kData.value.data(), 4), "write");
  checked(chmod(kNames[2].value.data(), 0600), "chmod");
  checked(setxattr(kNames[3].value.data(), "user.a", "b", 1, 0), "setxattr");
  checked(open(kNames[4].value.data(), O_RDONLY), "open");
  checked(nanosleep(&kPause.value, nullptr), "nanosleep");
}

void use_attributes_and_map() {
  const int fd = checked(open("e", O_RDWR), "open");
  std::array<char, 64> text{};
  checked(fsetxattr(fd, "user.a", "bcd", 3, 0), "fsetxattr");
  checked(getxattr("e", "user.a", text.data(), text.size()), "getxattr");
  checked(flistxattr(fd, text.data(), text.size()), "flistxattr");
  checked(removexattr("e", "user.a"), "removexattr");
  long flags = 0;
  checked(ioctl(fd, FS_IOC_GETFLAGS, &flags), "ioctl");
  std::printf("%d %ld\n", fd, reinterpret_cast<long>(map(2 * kPage, MAP_SHARED, fd, kPage)));
}

}  // namespace
}  // namespace workload

int main() {
  workload::pass_untouched_arguments();
  workload::use_attributes_and_map();
}
