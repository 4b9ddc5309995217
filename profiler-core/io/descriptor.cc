#include "profiler-core/io/descriptor.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <string>
#include <vector>

#include "profiler-core/error.h"

namespace iopro {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Descriptor open_file(const std::filesystem::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC, 0600));
  if (!file) throw system_error(path.native());
  return file;
}

bool reader_has_left(int descriptor) {
  pollfd state{.fd = descriptor};
  return ::poll(&state, 1, 0) == 1 && (state.revents & (POLLERR | POLLHUP)) != 0;
}

Pipe make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw system_error("pipe");
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

Descriptor duplicate(int descriptor) {
  Descriptor copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, 0));
  if (!copy) throw system_error(fmt::format("descriptor {}", descriptor));
  return copy;
}

std::filesystem::path temporary_folder() {
  const char* chosen = std::getenv("TMPDIR");
  if (chosen != nullptr && *chosen != '\0') return chosen;
  return ::access("/var/tmp", W_OK) == 0 ? "/var/tmp" : "/tmp";
}

Descriptor temporary_file() {
  std::string path = temporary_folder() / "iopro.XXXXXX";
  Descriptor file(::mkostemp(path.data(), O_CLOEXEC));
  if (!file) {
    throw system_error(fmt::format("cannot make a temporary file in {} (set TMPDIR)",
                                   temporary_folder().native()));
  }
  ::unlink(path.c_str());
  return file;
}

std::size_t read_some(int descriptor, std::span<std::byte> buffer, std::string_view name) {
  for (;;) {
    const ssize_t got = ::read(descriptor, buffer.data(), buffer.size());
    if (got >= 0) return static_cast<std::size_t>(got);
    if (errno != EINTR) throw system_error(name);
  }
}

void write_all(int descriptor, std::span<const std::byte> bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes = bytes.subspan(static_cast<std::size_t>(written));
    } else if (errno != EINTR) {
      throw system_error(name);
    }
  }
}

void copy_rest(int from, std::string_view from_name, int to, std::string_view to_name) {
  std::vector<std::byte> buffer(std::size_t{1} << 18);
  while (const std::size_t got = read_some(from, buffer, from_name)) {
    write_all(to, std::span(buffer).first(got), to_name);
  }
}

}  // namespace iopro
