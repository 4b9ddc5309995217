// The running kernel as a source of rows.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/model/sink.h"
#include "profiler-core/sources/control/watch.h"

namespace iopro {

struct LiveOptions {
  std::vector<std::string> devices;  // empty for all
  std::optional<std::chrono::nanoseconds> duration;
};

// Watches until the duration is over or SIGINT, SIGTERM or SIGHUP arrives, and then finishes
// `sink`. Sink::idle() is called about ten times a second, and there is a Gap where the sink fell
// behind. Meanwhile, a write to a closed pipe fails with EPIPE instead of raising SIGPIPE.
void read_live(const RecorderAccess& recorder, const LiveOptions& options, Sink& sink);

}  // namespace iopro
