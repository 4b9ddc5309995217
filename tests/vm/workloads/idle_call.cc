// Makes a call that touches FILE, which has two pages, and then takes long for another reason.
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/wait.h>

#include <array>
#include <csignal>
#include <ctime>
#include <map>
#include <string>

#include "tests/vm/workloads/ring.h"

namespace workload {
namespace {

constexpr timespec kWhile{.tv_sec = 2};

void pause_for_a_while() { nanosleep(&kWhile, nullptr); }

void later_in_a_child(const auto& work) {
  if (checked(fork(), "fork") != 0) return;
  pause_for_a_while();
  work();
  _exit(0);
}

io_uring_sqe read_of(int fd) {
  io_uring_sqe entry{.opcode = IORING_OP_READ, .fd = fd};
  entry.addr = reinterpret_cast<std::uintptr_t>(map(kPage, MAP_PRIVATE | MAP_ANONYMOUS));
  entry.len = kPage;
  return entry;
}

io_uring_sqe timer(std::uint8_t flags) {
  io_uring_sqe entry{.opcode = IORING_OP_TIMEOUT, .flags = flags};
  entry.addr = reinterpret_cast<std::uintptr_t>(&kWhile);
  entry.len = 1;
  return entry;
}

void read_beside_timer(const char* file) {
  Ring ring;
  ring.add(read_of(checked(open(file, O_RDONLY), file)));
  ring.add(timer(0));
  ring.submit_and_wait();
}

void read_after_timer(const char* file) {
  Ring ring;
  ring.add(timer(IOSQE_IO_HARDLINK));
  ring.add(read_of(checked(open(file, O_RDONLY), file)));
  ring.submit_and_wait();
}

// The read is complete only when the program asks.
void collect_late(const char* file) {
  Ring ring(IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
  ring.add(read_of(checked(open(file, O_RDONLY | O_DIRECT), file)));
  ring.submit();
  pause_for_a_while();
  ring.submit_and_wait();
}

std::array<int, 2> small_pipe() {
  std::array<int, 2> ends{};
  checked(pipe(ends.data()), "pipe");
  checked(fcntl(ends[0], F_SETPIPE_SZ, kPage), "pipe size");
  return ends;
}

void splice_from_empty_pipe(const char* file) {
  const auto ends = small_pipe();
  later_in_a_child([&] { checked(write(ends[1], "x", 1), "write"); });
  checked(splice(ends[0], nullptr, checked(open(file, O_WRONLY), file), nullptr, 1, 0), "splice");
}

void splice_in_ring(const char* file) {
  const auto ends = small_pipe();
  later_in_a_child([&] { checked(write(ends[1], "x", 1), "write"); });
  io_uring_sqe entry{.opcode = IORING_OP_SPLICE, .fd = checked(open(file, O_WRONLY), file)};
  entry.splice_off_in = ~0ULL;
  entry.splice_fd_in = ends[0];
  entry.len = 1;
  Ring ring;
  ring.add(entry);
  ring.submit_and_wait();
}

void send_to_full_pipe(const char* file) {
  const auto ends = small_pipe();
  char* page = map(kPage, MAP_PRIVATE | MAP_ANONYMOUS);
  checked(write(ends[1], page, kPage), "write");
  later_in_a_child([&] { checked(read(ends[0], page, kPage), "read"); });
  checked(sendfile(ends[1], checked(open(file, O_RDONLY), file), nullptr, kPage), "sendfile");
}

// Reading the call's argument is a fault on the file.
void sleep_as_file_says(const char* file) {
  const int fd = checked(open(file, O_RDWR), file);
  checked(pwrite(fd, &kWhile, sizeof kWhile, 0), "write");
  checked(syscall(SYS_nanosleep, map(kPage, MAP_SHARED, fd), nullptr), "nanosleep");
}

void break_lease(const char* file) {
  std::signal(SIGIO, SIG_IGN);
  const int fd = checked(open(file, O_RDONLY), file);
  checked(fcntl(fd, F_SETLEASE, F_RDLCK), "lease");
  later_in_a_child([&] { checked(fcntl(fd, F_SETLEASE, F_UNLCK), "lease"); });
  checked(open(file, O_WRONLY), file);
}

// The exit frees much memory, and then closes the file.
void exit_when_large(const char* file) {
  constexpr std::size_t kLarge = std::size_t{1} << 30;
  checked(open(file, O_RDWR), file);
  char* memory = map(kLarge, MAP_PRIVATE | MAP_ANONYMOUS);
  checked(madvise(memory, kLarge, MADV_NOHUGEPAGE), "madvise");
  checked(mlock(memory, kLarge), "mlock");
}

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  using namespace workload;
  need_arguments(argc, 2, "KIND FILE");
  const std::map<std::string, void (*)(const char*)> kinds{
      {"timer", read_beside_timer},    {"chain", read_after_timer},
      {"late", collect_late},          {"splice", splice_from_empty_pipe},
      {"ring-splice", splice_in_ring}, {"sendfile", send_to_full_pipe},
      {"fault", sleep_as_file_says},   {"lease", break_lease},
      {"exit", exit_when_large}};
  const auto kind = kinds.find(argv[1]);
  if (kind == kinds.end()) errx(EXIT_FAILURE, "no kind is called %s", argv[1]);
  kind->second(argv[2]);
  wait(nullptr);
}
