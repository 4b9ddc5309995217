#include "profiler-core/io/output_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>

#include "profiler-core/error.h"
#include "profiler-core/io/invoking_user.h"

namespace iopro {
namespace {

namespace fs = std::filesystem;

// A signal handler can reach only static storage.
std::array<std::atomic<const char*>, 256> unfinished_files;

void remove_unfinished_and_end(int signal) {
  remove_unfinished_files();
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void catch_fatal_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE, SIGXFSZ, SIGABRT}) {
    struct sigaction present {};
    ::sigaction(signal, nullptr, &present);
    if (present.sa_handler == SIG_DFL) std::signal(signal, remove_unfinished_and_end);
  }
}

void replace_unfinished(const char* from, const char* to) {
  for (auto& slot : unfinished_files) {
    const char* expected = from;
    if (slot.compare_exchange_strong(expected, to)) return;
  }
}

bool is_file_at(const struct stat& file, const fs::path& path) {
  struct stat other {};
  return ::stat(path.c_str(), &other) == 0 && other.st_dev == file.st_dev &&
         other.st_ino == file.st_ino;
}

bool is_storage_device(const struct stat& file) {
  // The character devices through which a write reaches a disk's controller, or flash memory.
  constexpr std::array<std::string_view, 7> kSubsystems{
      "nvme", "nvme-generic", "scsi_generic", "bsg", "mtd", "ubi", "raw"};
  if (!S_ISCHR(file.st_mode)) return S_ISBLK(file.st_mode);
  std::error_code none;
  const fs::path subsystem = fs::read_symlink(
      fmt::format("/sys/dev/char/{}:{}/subsystem", major(file.st_rdev), minor(file.st_rdev)), none);
  return std::ranges::find(kSubsystems, subsystem.filename().native()) != kSubsystems.end();
}

void refuse_storage_device(const struct stat& file, std::string_view name) {
  if (!is_storage_device(file)) return;
  throw Error("{} is a {} device, and writing there would destroy its data; name a file instead",
              name, S_ISBLK(file.st_mode) ? "block" : "storage");
}

}  // namespace

void remove_unfinished_files() {
  for (const auto& slot : unfinished_files) {
    if (const char* path = slot.load()) ::unlink(path);
  }
}

void refuse_storage_device(int descriptor, std::string_view name) {
  struct stat file {};
  if (::fstat(descriptor, &file) == 0) refuse_storage_device(file, name);
}

OutputFile::OutputFile(fs::path path, std::span<const fs::path> inputs, Readers readers)
    : path_(std::move(path)), readers_(readers) {
  if (path_.empty()) throw Error("the output's name is empty");
  struct stat existing {};
  const bool standard = path_ == "-";
  const bool exists =
      (standard ? ::fstat(STDOUT_FILENO, &existing) : ::stat(path_.c_str(), &existing)) == 0;
  if (!exists && errno != ENOENT) throw system_error(name());
  // Before it is opened: closing a disk that was open for writing has udev scan it again.
  if (exists) refuse_storage_device(existing, name());
  for (const fs::path& input : inputs) {
    if (exists && S_ISREG(existing.st_mode) && is_file_at(existing, input)) {
      throw Error("{} is the input, and will not be replaced", name());
    }
  }
  if (standard || path_ == "/dev/stdout") {
    stream_ = duplicate(STDOUT_FILENO);
  } else if (exists && !S_ISREG(existing.st_mode)) {
    stream_ = open_file(path_, O_WRONLY);
    refuse_storage_device(stream_.get(), name());
  } else {
    replaces_a_file_ = exists;
    destination_ = exists ? fs::canonical(path_) : fs::absolute(path_);
    stage_in(destination_.parent_path());
  }
}

OutputFile::~OutputFile() {
  if (temporary_.empty()) return;
  ::unlink(temporary_.c_str());
  replace_unfinished(temporary_.c_str(), nullptr);
}

std::string_view OutputFile::name() const {
  return path_ == "-" ? "standard output" : std::string_view(path_.native());
}

void OutputFile::stage_in(const fs::path& folder) {
  constexpr std::size_t kLongestEnding = 16;
  const std::string ending =
      readers_ == Readers::everyone ? "" : path_.extension().native().substr(0, kLongestEnding);
  std::string pattern = folder / (".iopro-XXXXXX" + ending);
  catch_fatal_signals();
  staged_ = Descriptor(::mkostemps(pattern.data(), static_cast<int>(ending.size()), O_CLOEXEC));
  if (!staged_) throw system_error(stream_ ? folder.native() : name());
  temporary_ = pattern;
  replace_unfinished(nullptr, temporary_.c_str());
}

const fs::path& OutputFile::temporary_path() {
  if (!staged_) stage_in(fs::absolute(temporary_folder()));
  return temporary_;
}

void OutputFile::commit() {
  if (temporary_.empty()) return;
  // Opened anew, as another program may have replaced the file.
  const Descriptor result = open_file(temporary_, O_RDONLY | O_NOFOLLOW);
  if (stream_) {
    copy_rest(result.get(), temporary_.native(), stream_.get(), name());
    ::unlink(temporary_.c_str());
  } else {
    ::fchmod(result.get(), readers_ == Readers::everyone ? 0644 : 0600);
    if (readers_ == Readers::owner) give_to_invoking_user(result.get());
    if (std::rename(temporary_.c_str(), destination_.c_str()) != 0) throw system_error(name());
  }
  replace_unfinished(temporary_.c_str(), nullptr);
  temporary_.clear();
}

}  // namespace iopro
