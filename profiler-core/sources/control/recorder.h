// What `record` needs from a recorder: the kernel patches, or the BPF programs.
#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/error.h"
#include "profiler-core/filter/filter.h"
#include "profiler-core/io/descriptor.h"
#include "profiler-core/model/units.h"

namespace iopro {

// The message for a recording that something other than this process stopped.
inline constexpr std::string_view kSwitchedOff =
    "the recording has failed: another program switched it off";

struct NoRoomForBuffer : Error {
  using Error::Error;
};

inline NoRoomForBuffer no_room_for_buffer(std::int64_t mib) {
  return NoRoomForBuffer(
      "this machine cannot spare a buffer of {} MiB: ask for a smaller one with -b", mib);
}

struct Settings {
  std::vector<std::string> devices;  // empty for all
  std::vector<std::string> layers;   // empty for all
  std::optional<std::int64_t> buffer_mib;
  // A larger buffer would be of no use, so the recorder shrinks its own to this if it can.
  std::optional<std::int64_t> enough_buffer_mib;
  bool ring = false;
  bool is_watch = false;  // its log is linked as it comes, and it may run for weeks
  bool fingerprint = false;
  std::chrono::nanoseconds trigger{};  // 0 for none
  Filter trigger_filter;               // which calls may fire it; see call_filter.h
};

// Makes one recording, which it keeps in a buffer until log() is read. The calls come in this
// order: configure(), start(), stop(), discard_log(). Destroying it stops the recording and leaves
// the machine as it was found.
class Recorder {
 public:
  virtual ~Recorder() = default;

  // If the recorder still holds an earlier log that nobody has read, saves it under a new name in
  // the folder that `folder` returns. The result is a note for the user.
  virtual std::optional<std::string> save_unread_log(
      const std::function<std::filesystem::path()>& /*folder*/) {
    return std::nullopt;
  }

  // Call it before any thread starts, as it forks a Guardian. If this process is killed later on,
  // the guardian stops the recording and calls `rescue`, which may read log().
  virtual void configure(const Settings& settings, const std::function<void()>& rescue) = 0;
  virtual void start() = 0;
  virtual void stop() noexcept = 0;
  // False after stop(), after the trigger has fired, and if another program has stopped it.
  virtual bool is_recording() const = 0;
  // As in Watch, for a recorder whose recordings serve as watches.
  virtual bool announce_again() { return false; }
  virtual void forget_idle(std::vector<std::uint32_t>&& /*kept_inodes*/) {}

  // Before start(), this is the size that was asked for. It may be smaller afterwards.
  virtual std::int64_t buffer_mib() const = 0;
  // The bytes of the buffer that hold unread events.
  virtual Bytes buffer_used() const = 0;
  virtual std::int64_t events_recorded() const = 0;
  virtual std::int64_t events_lost() const = 0;
  // Whether any of them were lost for another reason than a full buffer.
  virtual bool hooks_were_skipped() const { return false; }
  // What the user should know of a finished recording, and the log cannot say.
  virtual std::vector<std::string> notes() const { return {}; }

  // The raw log, to be read up to its end, which comes after the stop. One reader at a time.
  virtual Descriptor log() = 0;
  // What error messages call the log.
  virtual std::string log_name() const = 0;
  // A shell command that saves the log once this process has failed to, if there is one.
  virtual std::optional<std::string> command_to_save_log() const { return std::nullopt; }

  // These three are for a stopped recording, and no descriptor from log() may be open.
  // Makes log() start from the beginning again.
  virtual void rewind_log() = 0;
  // Drops the oldest eighth of a ring.
  virtual void trim_log() = 0;
  // Frees the buffer.
  virtual void discard_log() = 0;
};

using OpenRecorder = std::function<std::unique_ptr<Recorder>()>;

}  // namespace iopro
