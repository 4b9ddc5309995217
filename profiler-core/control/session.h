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

#include "profiler-core/control/kernel.h"

namespace iopro {

struct Settings {
  std::vector<std::string> devices;  // all, if empty
  std::vector<std::string> layers;   // the same
  std::optional<std::int64_t> buffer_mib;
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

  // A log that nobody has read belongs to someone else. If there is one, this saves it under a new
  // name in the folder that `folder` gives, and returns a note that says so.
  std::optional<std::string> save_unread_log(const std::function<std::filesystem::path()>& folder);

  // Call it before any thread starts. If this process is killed later on, another one stops the
  // recording, runs `rescue` for the log and puts the settings back.
  void apply(const Settings& settings, const std::function<void()>& rescue);
  void start() const { kernel_.set("enable", "1"); }
  void stop() const noexcept;
  // After the stop, once no copy of log() is open. It gives the buffer's memory back.
  void discard_log();

 private:
  void start_guardian(const std::function<void()>& rescue);
  void put_back() const noexcept;

  Kernel kernel_;
  Descriptor log_;
  std::vector<std::pair<std::string, std::string>> originals_;
  Descriptor lifeline_;
  pid_t guardian_ = 0;
};

}  // namespace iopro
