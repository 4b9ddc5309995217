#include "profiler-core/sources/kernel/patch_watch.h"

#include "profiler-core/sources/bpf/device_stack.h"
#include "profiler-core/sources/control/guardian.h"
#include "profiler-core/sources/control/trace_folder.h"
#include "profiler-core/sources/kernel/device_filter.h"
#include "profiler-core/sources/kernel/patch_recorder.h"

namespace iopro {
namespace {

// A log that nobody reads would stay in the buffer, and the watcher would soon run out of room.
std::optional<std::string> put_unread_log_away(const ControlFiles& files) {
  if (files.number("enable") != 0 || files.number("buffer_used") == 0) return std::nullopt;
  try {
    PatchRecorder recorder(files);
    auto note = recorder.save_unread_log(make_trace_folder);
    recorder.discard_log();
    return note;
  } catch (const RecorderInUse&) {
    return std::nullopt;
  }
}

}  // namespace

PatchWatch::PatchWatch(const ControlFiles& files, const std::vector<std::string>& devices)
    : files_(files) {
  const bpf::DeviceStack stack(files.root());
  const std::vector<std::string> names = stack.chosen_by(devices);
  if (!names.empty()) covered_devices_ = stack.covered_by(names);
  if (auto note = put_unread_log_away(files)) notes_.push_back(std::move(*note));
  const bool is_first = files.number("watchers") == 0;
  log_ = files.open_live_log();
  if (const std::string recorded = files.get("devices");
      is_first && recorded != "all" && files.number("enable") != 0) {
    notes_.push_back(fmt::format(
        "a recording of only {} is under way, so other devices show only once it has ended",
        recorded));
  }
}

// The kernel gives a watcher every device.
std::unique_ptr<Sink> PatchWatch::make_device_filter(Sink& sink) const {
  return covered_devices_.empty() ? nullptr
                                  : std::make_unique<DeviceFilter>(covered_devices_, sink);
}

// The kernel announces everything again for each new watcher, and all watchers share one buffer.
bool PatchWatch::announce_again() {
  try {
    files_.open_live_log();
    return true;
  } catch (const Error&) {
    return false;
  }
}

void PatchWatch::stop() noexcept {
  attempt([&] { write_all(log_.get(), std::as_bytes(std::span("0", 1)), log_name()); });
}

}  // namespace iopro
