#include "profiler-core/sources/control/trace_folder.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>

#include "profiler-core/error.h"
#include "profiler-core/io/invoking_user.h"
#include "profiler-core/sources/control/running_file.h"
#include "profiler-core/sources/control/signals.h"
#include "profiler-core/sources/kernel/control_files.h"
#include "profiler-core/sources/log/reader.h"

namespace iopro {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kEnding = ".iopro";

fs::path home() {
  const auto user = invoking_user();
  const char* variable = std::getenv("HOME");
  if (!user && variable != nullptr && *variable != '\0') return variable;
  if (const passwd* entry = ::getpwuid(user ? user->uid : ::getuid())) return entry->pw_dir;
  throw Error("there is no home folder for recordings: set IOPRO_DIR");
}

void make_folder(const fs::path& folder) {
  if (folder.empty() || fs::is_directory(folder)) return;
  make_folder(folder.parent_path());
  if (::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) {
    throw system_error(fmt::format("name the recording with -o, or set IOPRO_DIR: cannot create {}",
                                   folder.native()));
  }
  give_to_invoking_user(open_file(folder, O_RDONLY | O_DIRECTORY | O_NOFOLLOW).get());
}

class Inspector final : public PassiveConsumer {
 public:
  Recording::Facts facts;

  void begin(const iopro_log_header& header, const Source& /*source*/) override {
    start_ = static_cast<Nanos>(header.start_ns);
  }
  void finish(Summary summary) override {
    facts = {
        summary.stat("damaged_places") > 0 ? Recording::State::damaged : Recording::State::complete,
        LogTotals{summary.end - start_, summary.stat("events_recorded"),
                  summary.stat("events_lost") - summary.stat("events_overwritten")}};
  }

 private:
  Nanos start_ = 0;
};

// A running recording's file may still be empty. Only a patched kernel can be asked, and only by
// root.
LogTotals totals_so_far(int file) {
  LogTotals totals{kNone, kNone, kNone};
  struct statx status {};
  if (::statx(file, "", AT_EMPTY_PATH, STATX_BTIME, &status) == 0 &&
      (status.stx_mask & STATX_BTIME) != 0) {
    const auto age = std::chrono::system_clock::now().time_since_epoch() -
                     std::chrono::seconds(status.stx_btime.tv_sec);
    totals.duration = std::chrono::nanoseconds(age).count() - status.stx_btime.tv_nsec;
  }
  try {
    const ControlFiles kernel;
    totals.events = kernel.number("events_recorded");
    totals.lost = kernel.get("mode") == "ring" ? 0 : kernel.number("events_lost");
  } catch (const Error&) {
    totals.lost = kNone;
  }
  return totals;
}

}  // namespace

fs::path trace_folder() {
  const char* chosen = std::getenv("IOPRO_DIR");
  return chosen != nullptr && *chosen != '\0' ? fs::path(chosen) : home() / ".local/share/iopro";
}

fs::path make_trace_folder() {
  fs::path folder = trace_folder();
  make_folder(folder);
  return folder;
}

fs::path new_recording_path(const fs::path& folder, std::string_view label) {
  constexpr std::size_t kLongestLabel = 24;
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  std::array<char, 32> stamp{};
  std::strftime(stamp.data(), stamp.size(), "%Y%m%d-%H%M%S", ::localtime_r(&now, &local));
  std::string stem = stamp.data();
  if (!label.empty()) stem += '-';
  for (const unsigned char letter : label.substr(0, kLongestLabel)) {
    stem += std::isalnum(letter) != 0 || letter == '-' ? static_cast<char>(letter) : '_';
  }
  fs::path path = folder / fmt::format("{}{}", stem, kEnding);
  for (int copy = 2; fs::exists(fs::symlink_status(path)); ++copy) {
    path = folder / fmt::format("{}_{}{}", stem, copy, kEnding);
  }
  return path;
}

Recording::Facts Recording::inspect() const {
  try {
    Descriptor file = open_file(path, O_RDONLY);
    if (recorder) return {State::running, totals_so_far(file.get())};
    if (const auto totals = read_trailer(file.get())) return {State::complete, totals};
    ByteSource source(std::move(file), path);
    Inspector inspector;
    read_log(source, inspector);
    return inspector.facts;
  } catch (const Error&) {
    return {};
  }
}

void Recording::remove() const {
  if (recorder) {
    const Descriptor file = open_file(path, O_RDONLY);
    if (const auto pid = recorder_of(file.get())) {
      if (*pid <= 0 || ::kill(*pid, Signals::kFinish) != 0) {
        throw Error("cannot stop the recorder of {}: run this command with sudo", path.native());
      }
      struct flock lock = {.l_type = F_RDLCK};
      ::fcntl(file.get(), F_SETLKW, &lock);
    }
  }
  if (::unlink(path.c_str()) != 0) throw system_error(path.native());
}

std::vector<Recording> find_recordings(const fs::path& folder, std::string_view prefix) {
  std::vector<Recording> recordings;
  if (!fs::exists(folder)) return recordings;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(prefix) || !name.ends_with(kEnding) || name.starts_with('.') ||
        !fs::is_regular_file(entry.symlink_status())) {
      continue;
    }
    Descriptor file = open_file(entry.path(), O_RDONLY);
    Recording recording{entry.path(), static_cast<Bytes>(entry.file_size()),
                        recorder_of(file.get())};
    ByteSource source(std::move(file), name);
    // A recorder that was killed early may have left less than a header.
    if (is_log(source) || source.peek(1).empty()) recordings.push_back(std::move(recording));
  }
  std::ranges::sort(recordings, {}, &Recording::path);
  return recordings;
}

}  // namespace iopro
