// Makes each kind of call that IOPro records, on a second thread, with sizes that tell them apart.
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <string>
#include <thread>

#include "tests/vm/workloads/checked.h"

namespace workload {
namespace {

void write_and_read(int fd) {
  std::array<char, kPage> buffer{};
  const auto halves = [&](std::size_t size) {
    return std::array<iovec, 2>{{{buffer.data(), size / 2}, {buffer.data(), size - size / 2}}};
  };
  checked(write(fd, buffer.data(), 101), "write");
  checked(writev(fd, halves(103).data(), 2), "writev");
  checked(pwrite(fd, buffer.data(), 107, 1000), "pwrite");
  checked(pwritev(fd, halves(109).data(), 2, 2000), "pwritev");
  checked(pwritev2(fd, halves(113).data(), 2, 0, RWF_APPEND), "pwritev2");
  checked(lseek(fd, 10, SEEK_SET), "lseek");
  checked(read(fd, buffer.data(), 127), "read");
  checked(readv(fd, halves(131).data(), 2), "readv");
  checked(pread(fd, buffer.data(), 137, 2200), "pread");
  checked(preadv(fd, halves(139).data(), 2, 300), "preadv");
  checked(preadv2(fd, halves(149).data(), 2, 400, RWF_HIPRI), "preadv2");
}

void resize_and_sync(int fd, const std::string& path) {
  checked(fallocate(fd, 0, kPage, 3 * kPage), "fallocate");
  checked(ftruncate(fd, 3 * kPage), "ftruncate");
  checked(truncate(path.c_str(), 2 * kPage), "truncate");
  checked(sync_file_range(fd, 0, kPage, SYNC_FILE_RANGE_WRITE), "sync_file_range");
  checked(fdatasync(fd), "fdatasync");
  checked(fsync(fd), "fsync");
  char* page = map(kPage, MAP_SHARED, fd);
  *page = 1;
  checked(msync(page, kPage, MS_SYNC), "msync");
  checked(munmap(page, kPage), "munmap");
  checked(syncfs(fd), "syncfs");
  sync();
}

void copy(int from, const std::string& path) {
  const int to = checked(creat(path.c_str(), 0600), "creat");
  off_t offset = 0;
  checked(sendfile(to, from, &offset, 151), "sendfile");
  checked(copy_file_range(from, &offset, to, nullptr, 157, 0), "copy_file_range");
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  checked(splice(from, &offset, ends[1], nullptr, 163, 0), "splice");
  checked(splice(ends[0], nullptr, to, nullptr, 163, 0), "splice");
  checked(close(to), "close");
}

void change_names(const std::string& folder, const std::string& file) {
  const std::string inner = folder + "/inner";
  const std::string linked = inner + "/linked";
  const std::string renamed = inner + "/renamed";
  struct statx status {};
  struct stat old_status {};
  checked(mkdir(inner.c_str(), 0700), "mkdir");
  checked(link(file.c_str(), linked.c_str()), "link");
  checked(rename(linked.c_str(), renamed.c_str()), "rename");
  checked(stat(renamed.c_str(), &old_status), "stat");
  checked(statx(AT_FDCWD, renamed.c_str(), 0, STATX_SIZE, &status), "statx");
  if (stat(linked.c_str(), &old_status) == 0 || open(linked.c_str(), O_RDONLY) >= 0) {
    errx(EXIT_FAILURE, "the old name is still there");
  }
  const int listing = checked(open(inner.c_str(), O_RDONLY | O_DIRECTORY), "open");
  std::array<char, kPage> entries{};
  checked(syscall(SYS_getdents64, listing, entries.data(), entries.size()), "getdents64");
  checked(close(listing), "close");
  checked(unlink(renamed.c_str()), "unlink");
  checked(rmdir(inner.c_str()), "rmdir");
}

void make_every_call(const std::string& folder) {
  const std::string file = folder + "/file";
  const int fd = checked(open(file.c_str(), O_RDWR | O_CREAT, 0600), "open");
  write_and_read(fd);
  resize_and_sync(fd, file);
  copy(fd, folder + "/copy");
  change_names(folder, file);
  checked(close(fd), "close");
  std::printf("%d %d %d\n", getpid(), gettid(), fd);
}

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  workload::need_arguments(argc, 1, "FOLDER");
  std::thread(workload::make_every_call, argv[1]).join();
}
