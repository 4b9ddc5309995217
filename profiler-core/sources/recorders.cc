#include "profiler-core/sources/recorders.h"

#include "profiler-core/sources/bpf/bpf_recorder.h"
#include "profiler-core/sources/kernel/patch_recorder.h"

namespace iopro {

OpenRecorder recorder_named(const std::string& name) {
  return [name]() -> std::unique_ptr<Recorder> {
    if (name == "bpf" || (name.empty() && !ControlFiles::exist())) {
      return std::make_unique<BpfRecorder>();
    }
    return std::make_unique<PatchRecorder>(ControlFiles());
  };
}

}  // namespace iopro
