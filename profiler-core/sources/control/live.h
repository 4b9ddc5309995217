// The running kernel as a source of rows.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/model/sink.h"

namespace iopro {

struct LiveOptions {
  std::vector<std::string> devices;  // all, if empty
  std::vector<std::string> layers;   // the same
  std::optional<std::chrono::nanoseconds> duration;
};

// Records until the duration is over or SIGINT, SIGTERM or SIGHUP comes, and then finishes `sink`.
// Sink::idle() comes about ten times a second, and a Gap where the sink fell behind. A closed pipe
// fails with EPIPE meanwhile, and it throws if another program stops the recording. However it
// ends, the kernel's settings are put back.
void read_live(const LiveOptions& options, Sink& sink);

}  // namespace iopro
