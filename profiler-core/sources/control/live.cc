#include "profiler-core/sources/control/live.h"

#include <atomic>
#include <cstdio>
#include <thread>

#include "profiler-core/io/text.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/control/priority.h"
#include "profiler-core/sources/control/session.h"
#include "profiler-core/sources/control/signals.h"
#include "profiler-core/sources/control/trace_folder.h"
#include "profiler-core/sources/log/reader.h"

namespace iopro {
namespace {

using Clock = std::chrono::steady_clock;

// Notices a stop that was followed by a start.
class RestartDetector final : public Tee {
 public:
  explicit RestartDetector(Sink& sink) : Tee({&sink}) {}

  void gap(const Gap& row) override {
    saw_stop |= row.reason == GapReason::stopped || row.reason == GapReason::triggered;
    Tee::gap(row);
  }

  bool saw_stop = false;
};

void stream(const Session& session, const Signals& signals, Clock::time_point deadline,
            Sink& sink) {
  std::atomic<bool> ran_to_the_end = false;
  const std::jthread timer([&](const std::stop_token& token) {
    const std::stop_callback wake(token, Signals::wake);
    while (!token.stop_requested() && Clock::now() < deadline) {
      if (signals.wait(deadline - Clock::now())) break;
    }
    ran_to_the_end = !token.stop_requested() && session.is_recording();
    session.stop();
  });
  ByteSource source(session.log(), Kernel::kLogName);
  RestartDetector detector(sink);
  read_log(source, *make_linker(detector));
  if (!ran_to_the_end || detector.saw_stop) throw Error("{}", kSwitchedOff);
}

}  // namespace

void read_live(const LiveOptions& options, Sink& sink) {
  const Signals signals;
  const RaisedPriority priority;
  Session session{Kernel()};
  if (const auto note = session.save_unread_log(make_trace_folder)) {
    std::fprintf(stderr, "iopro: %s\n", printable_message(*note).c_str());
  }
  session.apply({.devices = options.devices, .layers = options.layers},
                [&] { session.discard_log(); });
  session.start();
  try {
    stream(session, signals,
           options.duration ? Clock::now() + *options.duration : Clock::time_point::max(), sink);
  } catch (...) {
    session.discard_log();
    throw;
  }
  session.discard_log();
}

}  // namespace iopro
