#include "profiler-core/sources/kernel/control_files.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <thread>

#include "profiler-core/sources/control/recorder.h"

namespace iopro {
namespace {

namespace fs = std::filesystem;

Error open_error(const fs::path& path) {
  if (errno != EACCES && errno != EPERM) return system_error(path.native());
  if (::geteuid() != 0) return Error("recording needs root: run this command with sudo");
  return Error("{} is closed even to root: the kernel is locked down, or this is a container",
               path.native());
}

Descriptor open_control(const fs::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC));
  if (!file) throw open_error(path);
  return file;
}

}  // namespace

ControlFiles::ControlFiles(fs::path root)
    : root_(std::move(root)), folder_(root_ / "sys/kernel/iopro") {
  if (::access((folder_ / "watchers").c_str(), F_OK) == 0) return;
  if (::access(folder_.c_str(), F_OK) == 0) {
    throw Error(
        "this kernel has the patches of an older IOPro. Rebuild it with the new ones (see "
        "KERNELS.md), or record without them with `--recorder bpf`");
  }
  utsname system{};
  ::uname(&system);
  throw Error(
      "this kernel ({}) has no IOPro: {} is missing. Boot one with the patches (see KERNELS.md), "
      "or record without them with `--recorder bpf`",
      system.release, folder_.native());
}

std::string ControlFiles::get(std::string_view name) const {
  const fs::path path = folder_ / name;
  std::array<char, 4096> text{};
  const std::size_t size = read_some(open_control(path, O_RDONLY).get(),
                                     std::as_writable_bytes(std::span(text)), path.native());
  const std::string_view value(text.data(), size);
  return std::string(value.substr(0, value.find_last_not_of('\n') + 1));
}

std::int64_t ControlFiles::number(std::string_view name) const {
  return std::strtoll(get(name).c_str(), nullptr, 10);
}

void ControlFiles::set(std::string_view name, std::string_view value) const {
  const Descriptor file = open_control(folder_ / name, O_WRONLY | O_TRUNC);
  const std::string line = fmt::format("{}\n", value);
  if (::write(file.get(), line.data(), line.size()) >= 0) return;
  if (errno == EPERM) throw open_error(folder_ / name);
  if (errno == EINVAL && name == "buffer_mb") {
    throw Error("a buffer of {} MiB is too small for this many CPUs", value);
  }
  if (errno == E2BIG && name == "trigger_filter") {
    throw Error("the trigger takes up to 128 conditions, and names of up to 63 bytes");
  }
  if (errno == ENOMEM) {
    throw no_room_for_buffer(name == "buffer_mb" ? std::stoll(std::string(value))
                                                 : number("buffer_mb"));
  }
  throw system_error(fmt::format("the kernel refuses \"{}\" for {}", value, name));
}

Descriptor ControlFiles::open_log() const {
  const fs::path path = root_ / "dev/iopro";
  for (int attempt = 0; attempt < 20; ++attempt) {
    Descriptor log(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (log) return log;
    if (errno != EBUSY) throw open_error(path);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  throw RecorderInUse(
      "another program has {} open, and the patches make only one recording at a time", kLogName);
}

Descriptor ControlFiles::open_live_log() const {
  const fs::path path = root_ / "dev/iopro-live";
  Descriptor log(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  if (log) return log;
  if (errno == EBUSY) {
    throw Error("a recording of only some layers ({}) is under way. Try again when it has ended",
                get("layers"));
  }
  if (errno == EUSERS) throw Error("{} programs are watching already", get("watchers"));
  if (errno == ENOMEM) throw no_room_for_buffer(number("buffer_mb"));
  throw open_error(path);
}

}  // namespace iopro
