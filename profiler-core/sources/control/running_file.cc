#include "profiler-core/sources/control/running_file.h"

#include <fcntl.h>

#include <chrono>
#include <thread>

#include "profiler-core/error.h"

namespace iopro {
namespace {

// The byte whose lock says it.
enum class Sign : std::uint8_t { running, ring, waiting, up_to_date };

void set_lock(int file, Sign sign, short type) {
  struct flock lock = {.l_type = type, .l_start = static_cast<off_t>(sign), .l_len = 1};
  ::fcntl(file, F_SETLK, &lock);
}

std::optional<pid_t> holder_of(int file, Sign sign) {
  // Only readers take shared locks, which only an exclusive one would run into.
  struct flock lock = {.l_type = static_cast<short>(sign == Sign::waiting ? F_WRLCK : F_RDLCK),
                       .l_start = static_cast<off_t>(sign),
                       .l_len = 1};
  if (::fcntl(file, F_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) return std::nullopt;
  return lock.l_pid;
}

}  // namespace

void mark_as_running(int file, bool is_ring) {
  if (is_ring) set_lock(file, Sign::ring, F_WRLCK);
  set_lock(file, Sign::running, F_WRLCK);
}

bool reader_is_waiting(int file) { return holder_of(file, Sign::waiting).has_value(); }

void mark_as_up_to_date(int file, bool up_to_date) {
  set_lock(file, Sign::up_to_date, up_to_date ? F_WRLCK : F_UNLCK);
}

std::optional<pid_t> recorder_of(int file) { return holder_of(file, Sign::running); }

OpenedRecording open_up_to_date(const std::filesystem::path& path) {
  using namespace std::chrono_literals;
  const auto deadline = std::chrono::steady_clock::now() + 1min;
  Descriptor file = open_file(path, O_RDONLY);
  // An answer that is there already was meant for an earlier reader.
  bool has_asked = false;
  while (const auto recorder = recorder_of(file.get())) {
    if (holder_of(file.get(), Sign::ring)) {
      throw Error(
          "{} is a flight recording under way, which is written only when it stops. `sudo kill "
          "-USR1 {}` stops it",
          path.native(), *recorder);
    }
    if (!holder_of(file.get(), Sign::up_to_date)) {
      set_lock(file.get(), Sign::waiting, F_RDLCK);
      has_asked = true;
    } else if (has_asked) {
      set_lock(file.get(), Sign::waiting, F_UNLCK);
      return {std::move(file), true};
    }
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error("{} is being recorded by process {}, which does not answer", path.native(),
                  *recorder);
    }
    std::this_thread::sleep_for(20ms);
    if (!recorder_of(file.get())) {
      // The recorder has ended, or has put its own file in the place of this older one.
      file = open_file(path, O_RDONLY);
      has_asked = false;
    }
  }
  return {std::move(file)};
}

}  // namespace iopro
