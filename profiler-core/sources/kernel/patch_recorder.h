// Records with the kernel patches. However this process ends, even by SIGKILL, the recording is
// stopped and the kernel's settings are restored.
#pragma once

#include <utility>

#include "profiler-core/sources/control/guardian.h"
#include "profiler-core/sources/control/recorder.h"
#include "profiler-core/sources/kernel/control_files.h"

namespace iopro {

class PatchRecorder final : public Recorder {
 public:
  // Opens the log, which keeps other readers out. Throws RecorderInUse if that is too late.
  explicit PatchRecorder(ControlFiles files);
  ~PatchRecorder() override;

  std::optional<std::string> save_unread_log(
      const std::function<std::filesystem::path()>& folder) override;
  void configure(const Settings& settings, const std::function<void()>& rescue) override;
  void start() override;
  void stop() noexcept override;
  bool is_recording() const override { return files_.number("enable") != 0; }

  std::int64_t buffer_mib() const override { return files_.number("buffer_mb"); }
  Bytes buffer_used() const override { return files_.number("buffer_used"); }
  std::int64_t events_recorded() const override { return files_.number("events_recorded"); }
  std::int64_t events_lost() const override { return files_.number("events_lost"); }
  std::vector<std::string> notes() const override;

  Descriptor log() override { return duplicate(log_.get()); }
  std::string log_name() const override { return ControlFiles::kLogName; }
  std::optional<std::string> command_to_save_log() const override {
    return "cat " + log_name() + " > FILE";
  }
  void rewind_log() override;
  void trim_log() override { files_.set("trim", "1"); }
  void discard_log() override;

 private:
  void shrink_buffer(std::int64_t mib);
  void restore_settings() const noexcept;

  ControlFiles files_;
  Descriptor log_;
  std::vector<std::pair<std::string, std::string>> original_settings_;
  std::optional<std::string> buffer_mib_before_shrinking_;
  bool joined_watchers_ = false;
  std::optional<Guardian> guardian_;
};

}  // namespace iopro
