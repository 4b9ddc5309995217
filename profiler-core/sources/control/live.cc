#include "profiler-core/sources/control/live.h"

#include <atomic>
#include <cstdio>
#include <thread>

#include "profiler-core/error.h"
#include "profiler-core/io/text.h"
#include "profiler-core/link/linker.h"
#include "profiler-core/sources/control/guardian.h"
#include "profiler-core/sources/control/priority.h"
#include "profiler-core/sources/control/signals.h"
#include "profiler-core/sources/control/trace_folder.h"
#include "profiler-core/sources/log/reader.h"

namespace iopro {
namespace {

using Clock = std::chrono::steady_clock;

void stream(Recorder& recorder, const Signals& signals, Clock::time_point deadline, Sink& sink) {
  std::atomic<bool> ran_to_the_end = false;
  const std::jthread timer([&](const std::stop_token& token) {
    const std::stop_callback wake(token, Signals::wake);
    while (!token.stop_requested() && Clock::now() < deadline) {
      if (signals.wait(deadline - Clock::now())) break;
    }
    attempt([&] { ran_to_the_end = !token.stop_requested() && recorder.is_recording(); });
    recorder.stop();
  });
  ByteSource source(recorder.log(), recorder.log_name());
  const bool restarted = read_log(source, *make_linker(sink)).saw_restart;
  if (!ran_to_the_end || restarted) throw Error("{}", kSwitchedOff);
}

}  // namespace

void read_live(const OpenRecorder& open_recorder, const LiveOptions& options, Sink& sink) {
  const Signals signals;
  const RaisedPriority priority;
  const std::unique_ptr<Recorder> recorder = open_recorder();
  if (const auto note = recorder->save_unread_log(make_trace_folder)) {
    std::fprintf(stderr, "iopro: %s\n", printable_message(*note).c_str());
  }
  recorder->configure({.devices = options.devices, .layers = options.layers},
                      [&] { recorder->discard_log(); });
  recorder->start();
  try {
    stream(*recorder, signals,
           options.duration ? Clock::now() + *options.duration : Clock::time_point::max(), sink);
  } catch (...) {
    recorder->discard_log();
    throw;
  }
  recorder->discard_log();
}

}  // namespace iopro
