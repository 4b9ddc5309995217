// Repeats one kind of operation in the current folder, and prints the nanoseconds that one
// took and how many were made. Under `scripts/vm --icount` a nanosecond is an instruction.
//
//   recorder-workload prepare | list | sustained | NAME

#include <fcntl.h>
#include <liburing.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <random>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace {

constexpr long kSmall = 4096;
constexpr long kLarge = 1 << 20;
constexpr long kFileBytes = 16 << 20;
constexpr int kRounds = 8;
constexpr int kRoundsOfOne = 32;
constexpr int kUringDepth = 32;
constexpr int kStormFiles = 200;
constexpr int kDeepPathsPerRound = 10;
constexpr int kPathDepth = 32;

struct alignas(kSmall) Buffer {
  std::array<char, kLarge> bytes{};
};

long checked(long result, const char* what) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), what);
  return result;
}

void expect(long result, long wanted, const char* what) {
  if (checked(result, what) != wanted) throw std::runtime_error(std::string(what) + " fell short");
}

int open_file(const std::string& path, int flags) {
  return static_cast<int>(checked(open(path.c_str(), flags, 0600), path.c_str()));
}

// The same pages on every run, as the cost of a large transfer depends on how they lie.
Buffer& map_buffer() {
  const int fd = open_file("/dev/shm/recorder-workload.buffer", O_RDWR | O_CREAT);
  checked(ftruncate(fd, sizeof(Buffer)), "ftruncate");
  void* pages =
      mmap(nullptr, sizeof(Buffer), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, fd, 0);
  checked(pages == MAP_FAILED ? -1 : 0, "mmap");
  return *static_cast<Buffer*>(pages);
}

std::string storm_path(int index) { return "storm/file" + std::to_string(index); }

std::string deep_path(int index) {
  std::string path = "deep" + std::to_string(index);
  for (int level = 1; level < kPathDepth; ++level) path += "/folder";
  return path;
}

// Offsets that are the same on every run.
std::vector<long> random_offsets(long size, int count) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::vector<long> offsets(count);
  for (long& offset : offsets) offset = static_cast<long>(random() % (kFileBytes / size)) * size;
  return offsets;
}

// A round of one large transfer often holds a timer interrupt, so there must be more of those.
int rounds_for(int steps) { return steps == 1 ? kRoundsOfOne : kRounds; }

// Each round calls `step` with the next `steps` numbers. The fastest round has the
// least of what is not the work itself: cold caches and timer interrupts.
template <typename Step>
void measure(int steps, int operations_per_step, Step step) {
  std::vector<double> rounds(rounds_for(steps));
  int index = 0;
  for (double& round : rounds) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < steps; ++i) step(index++);
    const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
    round = time.count() / (steps * operations_per_step);
  }
  std::printf("%.1f %d\n", std::ranges::min(rounds), index * operations_per_step);
}

void reads(Buffer& buffer, const char* path, int flags, long size, int steps) {
  const int fd = open_file(path, O_RDONLY | O_NOATIME | flags);
  const auto offsets = random_offsets(size, rounds_for(steps) * steps);
  measure(steps, 1, [&](int i) { expect(pread(fd, &buffer, size, offsets[i]), size, "read"); });
}

// The mean over a long run, so that the time of a tracer's reader on the same CPU is in it.
void sustained_reads(Buffer& buffer) {
  constexpr int kReads = 150'000;
  const int fd = open_file("direct", O_RDONLY | O_NOATIME | O_DIRECT);
  const auto offsets = random_offsets(kSmall, kReads);
  const auto start = std::chrono::steady_clock::now();
  for (const long offset : offsets) expect(pread(fd, &buffer, kSmall, offset), kSmall, "read");
  const std::chrono::duration<double, std::nano> time = std::chrono::steady_clock::now() - start;
  std::printf("%.1f %d\n", time.count() / kReads, kReads);
}

void writes(Buffer& buffer, const char* path, int flags, long size, int steps, bool sync) {
  const int fd = open_file(path, O_WRONLY | flags);
  const auto offsets = random_offsets(size, rounds_for(steps) * steps);
  measure(steps, 1, [&](int i) {
    expect(pwrite(fd, &buffer, size, offsets[i]), size, "write");
    if (sync) checked(fsync(fd), "fsync");
  });
}

void uring_reads(Buffer& buffer) {
  constexpr int kSteps = 32;
  const int fd = open_file("direct", O_RDONLY | O_NOATIME | O_DIRECT);
  const auto offsets = random_offsets(kSmall, kRounds * kSteps * kUringDepth);
  io_uring ring{};
  errno = -io_uring_queue_init(kUringDepth, &ring, 0);
  checked(-errno, "io_uring_setup");
  measure(kSteps, kUringDepth, [&](int step) {
    for (int i = 0; i < kUringDepth; ++i) {
      io_uring_prep_read(io_uring_get_sqe(&ring), fd, &buffer.bytes[i * kSmall], kSmall,
                         offsets[step * kUringDepth + i]);
    }
    expect(io_uring_submit_and_wait(&ring, kUringDepth), kUringDepth, "io_uring_enter");
    for (int i = 0; i < kUringDepth; ++i) {
      io_uring_cqe* completion = nullptr;
      checked(io_uring_wait_cqe(&ring, &completion), "io_uring_enter");
      expect(completion->res, kSmall, "io_uring read");
      io_uring_cqe_seen(&ring, completion);
    }
  });
  io_uring_queue_exit(&ring);
}

void ping(Buffer& buffer, const std::array<int, 2>& ends) {
  measure(2000, 2, [&](int) {
    expect(write(ends[1], &buffer, 1), 1, "write");
    expect(read(ends[0], &buffer, 1), 1, "read");
  });
}

void pipe_calls(Buffer& buffer) {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  ping(buffer, ends);
}

void socket_calls(Buffer& buffer) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "socketpair");
  ping(buffer, ends);
}

void getpid_calls(Buffer& /*buffer*/) {
  measure(10000, 1, [](int) { syscall(SYS_getpid); });
}

std::vector<std::string> paths(std::string (*path)(int), int count) {
  std::vector<std::string> all(count);
  for (int i = 0; i < count; ++i) all[i] = path(i);
  return all;
}

void open_storm(Buffer& /*buffer*/) {
  const auto files = paths(storm_path, kStormFiles);
  measure(1000, 1, [&](int i) { close(open_file(files[i % kStormFiles], O_RDONLY)); });
}

void stat_storm(Buffer& /*buffer*/) {
  const auto files = paths(storm_path, kStormFiles);
  struct stat status {};
  measure(1000, 1, [&](int i) { checked(stat(files[i % kStormFiles].c_str(), &status), "stat"); });
}

// No two share a folder, so every name on the way is new to the recorder.
void deep_paths(Buffer& /*buffer*/) {
  const auto files = paths(deep_path, kRounds * kDeepPathsPerRound);
  measure(kDeepPathsPerRound, 1, [&](int i) { close(open_file(files[i], O_RDONLY)); });
}

void prepare(Buffer& buffer) {
  const auto create = [](const std::filesystem::path& path) {
    if (path.has_parent_path()) std::filesystem::create_directories(path.parent_path());
    return open_file(path, O_WRONLY | O_CREAT);
  };
  for (const auto& path : paths(storm_path, kStormFiles)) close(create(path));
  for (const auto& path : paths(deep_path, kRounds * kDeepPathsPerRound)) close(create(path));
  for (const std::string_view path : {"direct", "cached"}) {
    const int fd = create(path);
    for (long i = 0; i < kFileBytes / kLarge; ++i)
      expect(write(fd, &buffer, kLarge), kLarge, "write");
    checked(fsync(fd), "fsync");
    if (path == "direct") posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED);
  }
  // A page costs more until it has been read twice, and is on the active list.
  const int cached = open_file("cached", O_RDONLY);
  for (long i = 0; i < 3 * kFileBytes; i += kLarge) {
    expect(pread(cached, &buffer, kLarge, i % kFileBytes), kLarge, "read");
  }
  sync();
}

struct Workload {
  const char* name;
  void (*run)(Buffer&);
};

constexpr auto kWorkloads = std::to_array<Workload>({
    {"direct-read", [](Buffer& b) { reads(b, "direct", O_DIRECT, kSmall, 1000); }},
    {"cached-read", [](Buffer& b) { reads(b, "cached", 0, kSmall, 4000); }},
    {"write+fsync", [](Buffer& b) { writes(b, "cached", 0, kSmall, 1000, true); }},
    {"getpid", getpid_calls},
    {"pipe", pipe_calls},
    {"socket", socket_calls},
    {"direct-read-1M", [](Buffer& b) { reads(b, "direct", O_DIRECT, kLarge, 1); }},
    {"direct-write-1M", [](Buffer& b) { writes(b, "direct", O_DIRECT, kLarge, 1, false); }},
    {"cached-read-1M", [](Buffer& b) { reads(b, "cached", 0, kLarge, 1); }},
    {"write+fsync-1M", [](Buffer& b) { writes(b, "cached", 0, kLarge, 1, true); }},
    {"io_uring-32", uring_reads},
    {"open+close", open_storm},
    {"stat", stat_storm},
    {"new-deep-path", deep_paths},
});

}  // namespace

int main(int argc, char** argv) try {
  Buffer& buffer = map_buffer();
  const std::string_view name = argc == 2 ? argv[1] : "";
  if (name == "prepare") {
    prepare(buffer);
  } else if (name == "sustained") {
    sustained_reads(buffer);
  } else if (name == "list") {
    for (const Workload& workload : kWorkloads) std::puts(workload.name);
  } else {
    const auto* workload = std::ranges::find(kWorkloads, name, &Workload::name);
    if (workload == kWorkloads.end()) throw std::runtime_error("give prepare, list or a workload");
    workload->run(buffer);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "recorder-workload: %s\n", error.what());
  return 1;
}
