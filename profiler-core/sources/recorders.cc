#include "profiler-core/sources/recorders.h"

#include "profiler-core/sources/bpf/bpf_recorder.h"
#include "profiler-core/sources/kernel/patch_recorder.h"
#include "profiler-core/sources/kernel/patch_watch.h"

namespace iopro {

RecorderAccess recorder_named(const std::string& name) {
  using Devices = std::vector<std::string>;
  if (name == "bpf" || (name.empty() && !ControlFiles::exist())) {
    const OpenRecorder open = [] { return std::make_unique<BpfRecorder>(); };
    return {open, [open](const Devices& devices) { return watch_by_recording(open(), devices); }};
  }
  return {
      [] { return std::make_unique<PatchRecorder>(ControlFiles()); },
      [](const Devices& devices) { return std::make_unique<PatchWatch>(ControlFiles(), devices); }};
}

}  // namespace iopro
