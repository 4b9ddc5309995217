// repeat-io ACTION PATH KIB COUNT PAUSE_MS [THREADS]: each thread does the action COUNT times, or
// with 0 until it is killed. If there is a count, it prints the nanoseconds that each one took.
//
//   read, write  direct I/O at scattered places in the first 64 MiB
//   extend       a direct write at the file's end, which holds the inode's lock throughout
//   dirty        a buffered write; they go round the first 32 places
//   sync         a buffered write at the start, and fdatasync
//   commit       a buffered write at the end, and fsync
//   truncate     ftruncate to that size
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string_view>
#include <thread>
#include <vector>

#include "tests/vm/workloads/checked.h"

namespace {

using workload::checked;

struct Job {
  std::string_view action;
  int fd = -1;
  long size = 0;
  long count = 0;
  std::chrono::milliseconds pause{};
};

int open_flags(std::string_view action) {
  if (action == "read") return O_RDONLY | O_DIRECT;
  const bool direct = action == "write" || action == "extend";
  const bool appends = action == "extend" || action == "commit";
  return O_WRONLY | O_CREAT | (direct ? O_DIRECT : 0) | (appends ? O_APPEND : 0);
}

void act(const Job& job, void* buffer, long offset) {
  if (job.action == "read") {
    checked(pread(job.fd, buffer, job.size, offset), "pread");
  } else if (job.action == "truncate") {
    checked(ftruncate(job.fd, job.size), "ftruncate");
  } else {
    checked(pwrite(job.fd, buffer, job.size, offset), "pwrite");
  }
  if (job.action == "sync") checked(fdatasync(job.fd), "fdatasync");
  if (job.action == "commit") checked(fsync(job.fd), "fsync");
}

void repeat(const Job& job, unsigned seed) {
  constexpr long kScatteredOver = 64 << 20;
  constexpr long kDirtyPlaces = 32;
  void* buffer = std::aligned_alloc(4096, job.size);
  std::mt19937 random(seed);
  for (long done = 0; job.count == 0 || done < job.count; ++done) {
    long place = job.action == "dirty" ? done % kDirtyPlaces : 0;
    if (job.action == "read" || job.action == "write")
      place = static_cast<long>(random() % (kScatteredOver / job.size));
    std::this_thread::sleep_for(job.pause);
    const auto start = std::chrono::steady_clock::now();
    act(job, buffer, place * job.size);
    const std::chrono::nanoseconds took = std::chrono::steady_clock::now() - start;
    if (job.count != 0) std::printf("%ld\n", static_cast<long>(took.count()));
  }
  std::free(buffer);
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 6) errx(EXIT_FAILURE, "arguments: ACTION PATH KIB COUNT PAUSE_MS [THREADS]");
  const auto number = [&](int index) { return std::strtol(argv[index], nullptr, 10); };
  const Job job{argv[1], checked(open(argv[2], open_flags(argv[1]), 0644), argv[2]),
                number(3) * 1024, number(4), std::chrono::milliseconds(number(5))};
  std::vector<std::jthread> others;
  for (long thread = 1; argc > 6 && thread < number(6); ++thread)
    others.emplace_back(repeat, job, thread);
  repeat(job, job.size);
}
