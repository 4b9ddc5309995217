#include "profiler-core/sources/recorders.h"

#include "profiler-core/sources/kernel/patch_recorder.h"

namespace iopro {

std::unique_ptr<Recorder> open_recorder() {
  return std::make_unique<PatchRecorder>(ControlFiles());
}

}  // namespace iopro
