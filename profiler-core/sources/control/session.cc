#include "profiler-core/sources/control/session.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>

#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"
#include "profiler-core/sources/control/trace_folder.h"

namespace iopro {
namespace {

using Values = std::vector<std::pair<std::string, std::string>>;

Values values_of(const Settings& settings, const Kernel& kernel) {
  const auto list = [](const std::vector<std::string>& words) {
    return words.empty() ? "all" : fmt::to_string(fmt::join(words, ","));
  };
  std::vector<std::string> devices;
  for (const std::string& given : settings.devices) devices.push_back(kernel.device_name(given));
  const auto trigger = std::chrono::ceil<std::chrono::microseconds>(settings.trigger);
  Values values{{"devices", list(devices)},
                {"layers", list(settings.layers)},
                {"mode", settings.ring ? "ring" : "hold"},
                {"fingerprint", settings.fingerprint ? "1" : "0"},
                {"trigger_us", fmt::to_string(trigger.count())}};
  if (settings.buffer_mib) values.emplace_back("buffer_mb", fmt::to_string(*settings.buffer_mib));
  return values;
}

// For the steps of tidying up, each of which is worth a try whatever became of the others.
template <typename Step>
void attempt(const Step& step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "iopro: %s\n", printable_message(error.what()).c_str());
  }
}

}  // namespace

Session::Session(Kernel kernel) : kernel_(std::move(kernel)), log_(kernel_.open_log()) {
  if (!kernel_.recording()) return;
  throw Error(
      "the kernel is recording already. Stop it with `echo 0 > /sys/kernel/iopro/enable` and try "
      "again; what it has recorded will be kept");
}

Session::~Session() {
  if (guardian_ == 0) return;
  stop();
  log_ = {};
  put_back();
  ::kill(guardian_, SIGKILL);
  ::waitpid(guardian_, nullptr, 0);
}

void Session::reopen_log() {
  log_ = {};
  log_ = kernel_.open_log();
}

std::optional<std::string> Session::save_unread_log(
    const std::function<std::filesystem::path()>& folder) {
  if (!kernel_.holds_unread_log()) return std::nullopt;
  try {
    OutputFile output(new_recording_path(folder(), "unread"));
    // What has been read is gone from the kernel, so a part is better than nothing.
    output.commit();
    copy_rest(log_.get(), Kernel::kLogName, output.descriptor(), output.name());
    reopen_log();
    return fmt::format("the kernel held an unread log, which is now in {}", output.name());
  } catch (const std::exception& error) {
    throw Error(
        "the kernel holds an unread log, and it cannot be saved ({}). Save it with `cat {} > "
        "FILE`, or discard it with `echo 1 > /sys/kernel/iopro/clear`",
        error.what(), Kernel::kLogName);
  }
}

void Session::apply(const Settings& settings, const std::function<void()>& rescue) {
  const Values values = values_of(settings, kernel_);
  // A log without a single event may be left, and the recording would go on from it after a gap.
  kernel_.set("clear", "1");
  for (const auto& [name, value] : values) originals_.emplace_back(name, kernel_.get(name));
  if (!settings.buffer_mib && settings.enough_buffer_mib) {
    originals_.emplace_back("buffer_mb", kernel_.get("buffer_mb"));
  }
  start_guardian(rescue);
  for (const auto& [name, value] : values) {
    if (kernel_.get(name) != value) kernel_.set(name, value);
  }
  if (settings.enough_buffer_mib) reduce_buffer(*settings.enough_buffer_mib);
}

void Session::reduce_buffer(std::int64_t mib) {
  const std::int64_t unreduced = kernel_.number("buffer_mb");
  for (; mib < unreduced; mib *= 2) {
    try {
      kernel_.set("buffer_mb", fmt::to_string(mib));
      unreduced_buffer_mib_ = fmt::to_string(unreduced);
      return;
    } catch (const Error&) {
      continue;  // too small for this many CPUs
    }
  }
}

void Session::start() {
  try {
    kernel_.set("enable", "1");
  } catch (const NoRoomForBuffer&) {
    // Only the kernel's default size shrinks to fit.
    if (!unreduced_buffer_mib_) throw;
    kernel_.set("buffer_mb", *unreduced_buffer_mib_);
    kernel_.set("enable", "1");
  }
}

void Session::start_guardian(const std::function<void()>& rescue) {
  Pipe pipe = make_pipe();
  const Descriptor watch = std::move(pipe.reader);
  lifeline_ = std::move(pipe.writer);
  const pid_t child = ::fork();
  if (child < 0) throw system_error("fork");
  guardian_ = child;
  if (child > 0) return;

  // Out of reach of signals to the process group. The read ends when the parent does.
  ::setsid();
  log_ = {};
  lifeline_ = {};
  attempt([&] {
    std::byte nothing{};
    read_some(watch.get(), {&nothing, 1}, "pipe");
  });
  stop();
  attempt([&] {
    reopen_log();
    rescue();
  });
  put_back();
  ::_exit(0);
}

bool Session::is_recording() const noexcept {
  bool recording = false;
  attempt([&] { recording = kernel_.recording(); });
  return recording;
}

void Session::stop() const noexcept {
  attempt([&] { kernel_.set("enable", "0"); });
}

void Session::discard_log() {
  log_ = {};
  attempt([&] { kernel_.set("clear", "1"); });
}

void Session::put_back() const noexcept {
  for (const auto& original : originals_) {
    attempt([&] {
      const auto& [name, value] = original;
      if (kernel_.get(name) != value) kernel_.set(name, value);
    });
  }
}

}  // namespace iopro
