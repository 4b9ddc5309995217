// churn FOLDER SECONDS: short-lived processes make random calls on a few shared names, so that
// they collide. Any call may fail. Prints how many succeeded.

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <string>

#include "tests/vm/workloads/checked.h"

namespace {

constexpr int kProcesses = 3;
constexpr int kCallsPerProcess = 60;
constexpr long kPage = workload::kPage;
constexpr long kMaxBytes = 16 * kPage;

class Churner {
 public:
  explicit Churner(unsigned seed) : random_(seed) {}

  bool step() { return below(2) == 0 ? change_names() : use_file(); }

 private:
  long below(long limit) { return static_cast<long>(random_() % limit); }

  std::string path() {
    std::string path = "n" + std::to_string(below(6));
    return below(3) == 0 ? path : path + "/" + std::to_string(below(6));
  }

  bool change_names() {
    const std::string one = path();
    const std::string two = path();
    struct stat status {};
    switch (below(10)) {
      case 0:
        return rename(one.c_str(), two.c_str()) == 0;
      case 1:
        return renameat2(AT_FDCWD, one.c_str(), AT_FDCWD, two.c_str(), RENAME_EXCHANGE) == 0;
      case 2:
        return link(one.c_str(), two.c_str()) == 0;
      case 3:
        return symlink(one.c_str(), two.c_str()) == 0;
      case 4:
        return mkdir(one.c_str(), 0700) == 0;
      case 5:
        return chmod(one.c_str(), 0700) == 0;
      case 6:
        return stat(one.c_str(), &status) == 0;
      default:
        return std::remove(one.c_str()) == 0;
    }
  }

  bool use_file() {
    const int fd = open(path().c_str(), O_RDWR | O_CREAT | (below(4) == 0 ? O_DIRECT : 0), 0600);
    if (fd < 0) return false;
    const bool done = transfer(fd, below(64) * 512, (1 + below(kMaxBytes / 512)) * 512);
    close(fd);
    return done;
  }

  bool transfer(int fd, off_t offset, long size) {
    switch (below(10)) {
      case 0:
        return pread(fd, buffer_.data(), size, offset) >= 0;
      case 1:
        return ftruncate(fd, offset + below(kPage)) == 0;
      case 2:
        return fallocate(fd, 0, offset, size) == 0;
      case 3:
        return fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, size) == 0;
      case 4:
        return sendfile(fd, fd, &offset, size) >= 0;
      case 5:
        return posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED) == 0;
      case 6:
        return store_through_map(fd, size);
      case 7:
        return pwrite(fd, buffer_.data(), size, offset) >= 0 && fsync(fd) == 0;
      default:
        return pwrite(fd, buffer_.data(), size, offset) >= 0;
    }
  }

  // Another process may cut the file short, which kills this one in the middle of a fault.
  static bool store_through_map(int fd, long size) {
    if (ftruncate(fd, size) != 0) return false;
    void* map = mmap(nullptr, size, PROT_WRITE, MAP_SHARED, fd, 0);
    if (map == MAP_FAILED) return false;
    std::memset(map, 'm', size);
    msync(map, size, MS_SYNC);
    return munmap(map, size) == 0;
  }

  alignas(kPage) std::array<char, kMaxBytes> buffer_{};
  std::mt19937 random_;
};

void start_process(unsigned seed, std::atomic<long>& successes) {
  if (fork() != 0) return;
  Churner churner(seed);
  for (int i = 0; i < kCallsPerProcess; ++i) successes += churner.step() ? 1 : 0;
  _exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  workload::need_arguments(argc, 2, "FOLDER SECONDS");
  workload::checked(chdir(argv[1]), argv[1]);
  void* shared = workload::map(kPage, MAP_SHARED | MAP_ANONYMOUS);
  auto& successes = *new (shared) std::atomic<long>(0);
  using Clock = std::chrono::steady_clock;
  const auto end = Clock::now() + std::chrono::seconds(std::strtol(argv[2], nullptr, 10));
  unsigned seed = getpid();
  for (int i = 0; i < kProcesses; ++i) start_process(seed++, successes);
  while (wait(nullptr) > 0) {
    if (Clock::now() < end) start_process(seed++, successes);
  }
  std::printf("%ld\n", successes.load());
  return 0;
}
