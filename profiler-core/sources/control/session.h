// One use of the kernel's recorder. However it ends, even by SIGKILL, recording stops and the
// settings are put back.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "profiler-core/sources/control/kernel.h"

namespace iopro {

// What to say of a recording that did not end in the way that its session asked for.
inline constexpr std::string_view kSwitchedOff =
    "the recording has failed: another program switched it off";

struct Settings {
  std::vector<std::string> devices;  // all, if empty
  std::vector<std::string> layers;   // the same
  std::optional<std::int64_t> buffer_mib;
  // The buffer is made smaller than it would be, down to this, as far as the kernel allows.
  std::optional<std::int64_t> enough_buffer_mib;
  bool ring = false;
  bool fingerprint = false;
  std::chrono::nanoseconds trigger{};  // 0 for none
};

class Session {
 public:
  // Takes the log for this process. Refuses if the kernel is recording already.
  explicit Session(Kernel kernel);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session();

  const Kernel& kernel() const { return kernel_; }
  // For reading the log, up to the stop.
  Descriptor log() const { return duplicate(log_.get()); }
  // For reading a stopped log again from its start. No copy of log() may be open.
  void reopen_log();

  // A log that nobody has read belongs to someone else. If there is one, this saves it under a new
  // name in the folder that `folder` gives, and returns a note that says so.
  std::optional<std::string> save_unread_log(const std::function<std::filesystem::path()>& folder);

  // Call it before any thread starts. If this process is killed later on, another one stops the
  // recording, runs `rescue` with the log open and puts the settings back.
  void apply(const Settings& settings, const std::function<void()>& rescue);
  void start();
  bool is_recording() const noexcept;
  void stop() const noexcept;
  // After the stop, once no copy of log() is open. It gives the buffer's memory back.
  void discard_log();

 private:
  void start_guardian(const std::function<void()>& rescue);
  void reduce_buffer(std::int64_t mib);
  void put_back() const noexcept;

  Kernel kernel_;
  Descriptor log_;
  std::vector<std::pair<std::string, std::string>> originals_;
  std::optional<std::string> unreduced_buffer_mib_;
  Descriptor lifeline_;
  pid_t guardian_ = 0;
};

}  // namespace iopro
