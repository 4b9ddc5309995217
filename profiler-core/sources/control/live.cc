#include "profiler-core/sources/control/live.h"

#include <atomic>
#include <cstdio>
#include <thread>

#include "profiler-core/error.h"
#include "profiler-core/io/text.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/control/mounts.h"
#include "profiler-core/sources/control/priority.h"
#include "profiler-core/sources/control/signals.h"
#include "profiler-core/sources/log/reader.h"

namespace iopro {
namespace {

using Clock = std::chrono::steady_clock;

void stream(Watch& watch, const Signals& signals, Clock::time_point deadline, Sink& sink) {
  std::atomic<bool> was_stopped = false;
  const std::jthread timer([&](const std::stop_token& token) {
    const std::stop_callback wake(token, Signals::wake);
    while (!token.stop_requested() && Clock::now() < deadline) {
      if (signals.wait(deadline - Clock::now())) break;
    }
    was_stopped = true;
    watch.stop();
  });
  ByteSource source(watch.log(), watch.log_name());
  const auto announce_again = [&]() -> Nanos {
    if (!watch.announce_again()) return kNone;
    return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count();
  };
  const auto renewed = [&](std::vector<std::uint32_t> kept) { watch.forget_idle(std::move(kept)); };
  read_log(source, *make_linker(sink, {.announce_again = announce_again, .renewed = renewed}),
           LogState::live);
  if (!was_stopped) throw Error("{} has ended too early", watch.log_name());
}

}  // namespace

void read_live(const RecorderAccess& recorder, const LiveOptions& options, Sink& sink) {
  const Signals signals;
  const RaisedPriority priority;
  const std::unique_ptr<Watch> watch = recorder.start_watch(options.devices);
  for (const std::string& note : watch->notes()) {
    std::fprintf(stderr, "iopro: %s\n", printable_message(note).c_str());
  }
  visit_storage_mounts();
  const std::unique_ptr<Sink> filter = watch->make_device_filter(sink);
  stream(*watch, signals,
         options.duration ? Clock::now() + *options.duration : Clock::time_point::max(),
         filter ? *filter : sink);
}

}  // namespace iopro
