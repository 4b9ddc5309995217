// What `snoop`, `top` and `metrics` need from a recorder: a log of what happens from now on. Any
// number of watches can run beside each other, and beside a recording.
#pragma once

#include "profiler-core/sources/control/recorder.h"

namespace iopro {

class Watch {
 public:
  virtual ~Watch() = default;

  // The raw log, to be read up to its end, which comes after stop().
  virtual Descriptor log() = 0;
  // What error messages call the log.
  virtual std::string log_name() const = 0;
  virtual void stop() noexcept = 0;
  // From now on, the log announces each object again before its next use. False if that has failed.
  virtual bool announce_again() = 0;
  // The reader has dropped what was not announced since then, except for these inodes.
  virtual void forget_idle(std::vector<std::uint32_t>&& /*kept_inodes*/) {}
  // If the log has other devices than were asked for, a sink that passes only those to `sink`.
  virtual std::unique_ptr<Sink> make_device_filter(Sink& /*sink*/) const { return nullptr; }
  // What the user should know at the start.
  virtual std::vector<std::string> notes() const { return {}; }
};

// With no `devices`, it watches them all.
using StartWatch = std::function<std::unique_ptr<Watch>(const std::vector<std::string>& devices)>;

// A watch that is a recording of its own, for a recorder that allows several at once.
std::unique_ptr<Watch> watch_by_recording(std::unique_ptr<Recorder> recorder,
                                          const std::vector<std::string>& devices);

// The two ways to use one recorder.
struct RecorderAccess {
  OpenRecorder open_recorder;
  StartWatch start_watch;
};

}  // namespace iopro
