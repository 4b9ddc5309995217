// Sets a device up again and again, with another of the kernel's allocations failing each time.
// Prints how many set-ups failed.
#include <fcntl.h>
#include <linux/dm-ioctl.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <string>

#include "tests/vm/workloads/checked.h"

namespace workload {
namespace {

// Returns when `set_up` makes fewer allocations than it takes to reach the failing one.
int count_failures(const auto& set_up, const auto& tear_down) {
  const int fail_nth = checked(open("/proc/thread-self/fail-nth", O_RDWR), "fail-nth");
  const auto fail_at = [&](int nth) {
    const std::string text = std::to_string(nth);
    checked(pwrite(fail_nth, text.data(), text.size(), 0), "fail-nth");
  };
  int failures = 0;
  for (int nth = 1;; ++nth) {
    fail_at(nth);
    const bool done = set_up();
    char left = 0;
    checked(pread(fail_nth, &left, 1, 0), "fail-nth");
    fail_at(0);
    failures += done ? 0 : 1;
    tear_down(done);
    if (left != '0') return failures;
  }
}

int configure_loop(int loop, const char* backing, unsigned block_size) {
  loop_config config{};
  config.fd = checked(open(backing, O_RDWR), backing);
  config.block_size = block_size;
  const int result = ioctl(loop, LOOP_CONFIGURE, &config);
  close(static_cast<int>(config.fd));
  return result;
}

// The kernel finds out about the block size only after it has taken the backing file.
int bad_loop(const char* device, const char* backing) {
  constexpr unsigned kNoPowerOfTwo = 1000;
  return configure_loop(checked(open(device, O_RDWR), device), backing, kNoPowerOfTwo) < 0 ? 1 : 0;
}

int failing_loop(const char* device, const char* backing) {
  loop_config config{};
  config.fd = checked(open(backing, O_RDWR), backing);
  int loop = checked(open(device, O_RDWR), device);
  return count_failures([&] { return ioctl(loop, LOOP_CONFIGURE, &config) == 0; },
                        [&](bool done) {
                          if (done) checked(ioctl(loop, LOOP_CLR_FD), "detach");
                          close(loop);
                          loop = checked(open(device, O_RDWR), device);
                        });
}

int failing_table(const char* name, const char* backing) {
  const int control = checked(open("/dev/mapper/control", O_RDWR), "device mapper");
  const auto send = [&](unsigned long request) {
    struct {
      dm_ioctl head{.version = {DM_VERSION_MAJOR}, .data_start = sizeof(dm_ioctl)};
      dm_target_spec target{.length = 64, .target_type = "linear"};
      std::array<char, 256> parameters{};
    } message;
    message.head.data_size = sizeof message;
    message.head.target_count = request == DM_TABLE_LOAD ? 1 : 0;
    std::snprintf(message.head.name, sizeof message.head.name, "%s", name);
    std::snprintf(message.parameters.data(), message.parameters.size(), "%s 0", backing);
    return ioctl(control, request, &message);
  };
  checked(send(DM_DEV_CREATE), "create");
  const int failures = count_failures([&] { return send(DM_TABLE_LOAD) == 0; },
                                      [&](bool /*done*/) {
                                        checked(send(DM_DEV_REMOVE), "remove");
                                        checked(send(DM_DEV_CREATE), "create");
                                      });
  checked(send(DM_DEV_REMOVE), "remove");
  return failures;
}

// Not a set-up: the device is freed, so that a pointer to it would be left dangling.
int remove_loop(const char* device, const char* /*backing*/) {
  const int number = std::stoi(device + std::strlen("/dev/loop"));
  checked(ioctl(checked(open("/dev/loop-control", O_RDWR), "loop"), LOOP_CTL_REMOVE, number),
          device);
  return 0;
}

}  // namespace
}  // namespace workload

int main(int argc, char** argv) {
  using namespace workload;
  need_arguments(argc, 3, "bad-loop|loop|table|remove-loop DEVICE BACKING");
  const std::string what = argv[1];
  const auto run = what == "bad-loop" ? bad_loop
                   : what == "loop"   ? failing_loop
                   : what == "table"  ? failing_table
                                      : remove_loop;
  std::printf("%d\n", run(argv[2], argv[3]));
}
