// Keeps the driver commands of a request: one for each attempt in each driver that it passes
// through. Drivers may be stacked, as SCSI is on UFS.
#pragma once

#include <vector>

#include "profiler-core/link/latency/wait_queues.h"

namespace iopro::link {

struct CommandList {
  std::vector<Command> rows;
  Nanos issued =
      kNone;  // when the request was last issued, until a command takes that as its start
};

class Commands {
 public:
  explicit Commands(Context& context) : context_(context) {}

  // Called when the driver makes the command visible to the device.
  void send(CommandList& list, DeviceId disk, Driver driver);
  void set_status(CommandList& list, Driver driver, std::uint32_t code);
  // Called when the driver sees the command finish. With Completion::none, the driver beneath it
  // tells how it was completed.
  void done(CommandList& list, DeviceId disk, Driver driver, Completion completion);
  // Ends the commands from index `first` on that are still open.
  void end(CommandList& list, DeviceId disk, std::size_t first = 0);
  void clear() { in_flight_.clear(); }

  // Appends the spans in the drivers and the device, as copies of `request` with other times.
  static void append_spans(const CommandList& list, IoSpan request, std::vector<IoSpan>& to);

 private:
  static constexpr std::size_t kDrivers = 16;

  int& in_flight(DeviceId disk, Driver driver) {
    if (raw(disk) >= in_flight_.size()) add_disks(disk);
    return in_flight_[raw(disk)][raw(driver) % kDrivers];
  }
  [[gnu::cold, gnu::noinline]] void add_disks(DeviceId up_to);
  [[gnu::noinline]] void follow_earlier(CommandList& list, DeviceId disk, Command& command);

  Context& context_;
  std::vector<std::array<int, kDrivers>> in_flight_;  // by disk and driver
  CommandId last_id_{};
};

}  // namespace iopro::link
