// Several processes take turns at writing, mapping, truncating, renaming and syncing a few files.
// The parent keeps its own record of who last wrote each byte, and prints as CSV what each step
// must be charged: `owned` bytes that reached the disk as it wrote them, and at most `padding`
// more from partly written blocks. That holds if only its own fsyncs write anything back.
#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <random>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "tests/vm/workloads/checked.h"

namespace workload {
namespace {

constexpr int kWorkers = 4;
constexpr int kFiles = 5;
constexpr std::size_t kMaxPages = 48;
constexpr std::size_t kMaxStepPages = 9;
constexpr int kClean = -1;

enum Action { kWrite, kStore, kTruncate, kRename, kFsync };
constexpr std::array kActionNames{"pwrite64", "store", "ftruncate", "rename", "fsync"};

struct Order {
  Action action = kWrite;
  int name = 0;
  int new_name = 0;
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Step {
  Order order;
  pid_t pid = 0;
  int file = 0;
  std::size_t owned = 0;
  std::size_t padding = 0;
};

struct File {
  int name = 0;
  std::vector<int> last_writer;  // for each byte, a step or kClean
};

struct Worker {
  pid_t pid = 0;
  int socket = -1;
};

std::string path_of(int name) { return "file-" + std::to_string(name); }

std::uint64_t entry_of(const char* table, std::uint64_t index) {
  const int fd = checked(open(table, O_RDONLY), table);
  std::uint64_t entry = 0;
  checked(pread(fd, &entry, sizeof entry, static_cast<off_t>(index * sizeof entry)), table);
  close(fd);
  return entry;
}

std::uint64_t frame_of(const char* mapped) {
  constexpr std::uint64_t kFrameMask = (1ULL << 55) - 1;
  const auto page = reinterpret_cast<std::uintptr_t>(mapped) / kPage;
  return entry_of("/proc/self/pagemap", page) & kFrameMask;
}

bool continues_folio(std::uint64_t frame) {
  return (entry_of("/proc/kpageflags", frame) >> KPF_COMPOUND_TAIL & 1) != 0;
}

// A store dirties whole folios, and on Linux 7.3 those may be larger than a page.
void widen_to_folios(Order& store, const char* memory) {
  std::uint64_t first = frame_of(memory);
  std::uint64_t last = frame_of(memory + store.size - kPage);
  for (; continues_folio(first--); store.size += kPage) store.offset -= kPage;
  while (continues_folio(++last)) store.size += kPage;
}

void carry_out(Order& order) {
  const std::string path = path_of(order.name);
  if (order.action == kRename) {
    checked(rename(path.c_str(), path_of(order.new_name).c_str()), "rename");
    return;
  }
  const int fd = checked(open(path.c_str(), O_RDWR | O_CREAT, 0600), "open");
  const auto offset = static_cast<off_t>(order.offset);
  if (order.action == kWrite) {
    checked(pwrite(fd, std::string(order.size, 'w').data(), order.size, offset), "pwrite");
  } else if (order.action == kStore) {
    char* memory = map(order.size, MAP_SHARED, fd, offset);
    std::fill_n(memory, order.size, 'm');
    const std::size_t size = order.size;
    widen_to_folios(order, memory);
    checked(munmap(memory, size), "munmap");
  } else if (order.action == kTruncate) {
    checked(ftruncate(fd, offset), "ftruncate");
  } else {
    checked(fsync(fd), "fsync");
  }
  checked(close(fd), "close");
}

Worker start_worker() {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends.data()), "socketpair");
  const pid_t pid = checked(fork(), "fork");
  if (pid == 0) {
    close(ends[0]);
    for (Order order; checked(read(ends[1], &order, sizeof order), "read") > 0;) {
      carry_out(order);
      checked(write(ends[1], &order, sizeof order), "write");
    }
    _exit(EXIT_SUCCESS);
  }
  close(ends[1]);
  return {pid, ends[0]};
}

class Run {
 public:
  Run(unsigned seed, bool whole_blocks, std::size_t cut_unit)
      : random_(seed), whole_blocks_(whole_blocks), cut_unit_(cut_unit) {
    std::generate(workers_.begin(), workers_.end(), start_worker);
    for (int file = 0; file < kFiles; ++file) {
      files_[file].name = names_++;
      take_step(file, {.action = kTruncate});
    }
  }

  void take_random_step() {
    const int file = static_cast<int>(pick(0, kFiles - 1));
    take_step(file, random_order(files_[file].last_writer.size()));
  }

  void finish() {
    for (int file = 0; file < kFiles; ++file) take_step(file, {.action = kFsync});
    for (const Worker& worker : workers_) shutdown(worker.socket, SHUT_RDWR);
    while (wait(nullptr) > 0) continue;
    std::puts("step,type,pid,file,name,file_offset,size,owned,padding");
    int number = 0;
    for (const auto& [order, pid, file, owned, padding] : steps_) {
      std::printf("%d,%s,%d,%d,%s,%zu,%zu,%zu,%zu\n", ++number, kActionNames[order.action], pid,
                  file, path_of(order.name).c_str(), order.offset, order.size, owned, padding);
    }
  }

 private:
  std::size_t pick(std::size_t low, std::size_t high) { return low + random_() % (high - low + 1); }

  // Files stay a whole number of blocks long, so the kernel never dirties a block by zeroing it.
  Order random_order(std::size_t file_size) {
    const std::size_t pages = file_size / kPage;
    const std::size_t roll = pick(0, 99);
    if (roll < 8)
      return {.action = kTruncate, .offset = pick(0, kMaxPages * kPage / cut_unit_) * cut_unit_};
    if (roll < 14) return {.action = kRename, .new_name = names_++};
    if (roll < 24) return {.action = kFsync};
    if (roll < 40 && pages > 0) {
      const std::size_t first = pick(0, pages - 1);
      const std::size_t count = pick(1, std::min(kMaxStepPages, pages - first));
      return {.action = kStore, .offset = first * kPage, .size = count * kPage};
    }
    if (roll < 80 && pages > 0 && !whole_blocks_) {
      const std::size_t offset = pick(0, file_size - 1);
      return {.offset = offset, .size = pick(1, std::min(3 * kPage, file_size - offset))};
    }
    return {.offset = pick(0, kMaxPages) * kPage, .size = pick(1, kMaxStepPages) * kPage};
  }

  void take_step(int file, Order order) {
    const Worker& worker = workers_[pick(0, kWorkers - 1)];
    order.name = files_[file].name;
    checked(write(worker.socket, &order, sizeof order), "write");
    if (read(worker.socket, &order, sizeof order) <= 0) errx(EXIT_FAILURE, "a worker failed");
    if (order.action == kStore) {
      order.size = std::min(order.size, files_[file].last_writer.size() - order.offset);
    }
    steps_.push_back({order, worker.pid, file});
    update_record(files_[file], order);
  }

  void update_record(File& file, const Order& order) {
    std::vector<int>& bytes = file.last_writer;
    if (order.action == kTruncate) {
      bytes.resize(order.offset, kClean);
    } else if (order.action == kRename) {
      file.name = order.new_name;
    } else if (order.action == kFsync) {
      for (std::size_t at = 0; at < bytes.size(); at += kPage) write_back({&bytes[at], kPage});
    } else {
      bytes.resize(std::max(bytes.size(), order.offset + order.size), kClean);
      std::fill_n(&bytes[order.offset], order.size, static_cast<int>(steps_.size()) - 1);
    }
  }

  void write_back(std::span<int> block) {
    std::set<int> writers;
    std::size_t unwritten = 0;
    int previous = kClean;
    for (int& step : block) {
      if (step == kClean) {
        ++unwritten;
        continue;
      }
      ++steps_[step].owned;
      if (step != previous) writers.insert(step);
      previous = step;
      step = kClean;
    }
    for (const int step : writers) steps_[step].padding += unwritten;
  }

  std::mt19937 random_;
  bool whole_blocks_;
  std::size_t cut_unit_;  // files are truncated to a multiple of it
  int names_ = 0;
  std::array<Worker, kWorkers> workers_;
  std::array<File, kFiles> files_;
  std::vector<Step> steps_;
};

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  workload::need_arguments(argc, 5, "FOLDER SEED STEPS blocks|bytes CUT_UNIT");
  workload::checked(chdir(argv[1]), argv[1]);
  workload::Run run(std::stoul(argv[2]), std::string(argv[4]) == "blocks", std::stoul(argv[5]));
  for (int steps = std::stoi(argv[3]); steps > 0; --steps) run.take_random_step();
  run.finish();
}
