#include "profiler-core/sources/bpf/detaching.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

namespace iopro::bpf {
namespace {

constexpr const char* kRunFolder = "/run/iopro";
constexpr const char* kDetachingLock = "detaching";

// `kept` is sorted.
void close_all_but(const std::vector<int>& kept) {
  unsigned first = 0;
  for (const unsigned descriptor : kept) {
    if (first < descriptor) ::close_range(first, descriptor - 1, 0);
    first = descriptor + 1;
  }
  ::close_range(first, ~0U, 0);
}

}  // namespace

Descriptor open_run_file(const char* name) {
  ::mkdir(kRunFolder, 0755);
  const std::filesystem::path path = std::filesystem::path(kRunFolder) / name;
  return Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600));
}

// The child inherits the descriptors, and waits until it is the last to hold them.
void detach_in_background(std::vector<Descriptor> links) {
  std::array<int, 2> pipe{};
  if (::pipe2(pipe.data(), O_CLOEXEC) != 0) return;
  const Descriptor reader(pipe[0]);
  const Descriptor writer(pipe[1]);
  const Descriptor lock = open_run_file(kDetachingLock);
  std::vector<int> kept{reader.get()};
  if (::flock(lock.get(), LOCK_SH) == 0) kept.push_back(lock.get());
  for (const Descriptor& link : links) kept.push_back(link.get());
  std::ranges::sort(kept);
  if (::fork() == 0) {
    close_all_but(kept);
    char nothing = 0;
    const bool waited = ::chdir("/") == 0 && ::read(reader.get(), &nothing, 1) == 0;
    for (const Descriptor& link : links) ::close(link.get());
    ::_exit(waited ? 0 : 1);
  }
  links.clear();
}

// Somebody may have stopped the child, so the wait has a limit.
void wait_for_earlier_detaching() {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 2min;
  const Descriptor lock = open_run_file(kDetachingLock);
  while (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(20ms);
  }
}

}  // namespace iopro::bpf
