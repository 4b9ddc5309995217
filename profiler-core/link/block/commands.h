// The driver commands of a request: one for each attempt, in each driver that it passes.
#pragma once

#include <vector>

#include "profiler-core/link/latency/wait_queues.h"

namespace iopro::link {

struct CommandList {
  std::vector<Command> rows;
  Nanos issued = kNone;  // the latest ISSUE, until a command begins there
};

class Commands {
 public:
  explicit Commands(Context& context) : context_(context) {}

  void send(CommandList& list, DeviceId disk, Driver driver);
  void status(CommandList& list, Driver driver, std::uint32_t code);
  void done(CommandList& list, DeviceId disk, Driver driver, unsigned completion);
  // Ends those from `first` on that are still open.
  void end(CommandList& list, DeviceId disk, std::size_t first = 0);
  void clear() { in_flight_.clear(); }

  static void append_stages(const CommandList& list, Stage request, std::vector<Stage>& to);

 private:
  static constexpr std::size_t kDrivers = 16;

  int& in_flight(DeviceId disk, Driver driver);

  Context& context_;
  std::vector<std::array<int, kDrivers>> in_flight_;
  CommandId last_id_{};
};

}  // namespace iopro::link
