// Chooses the recorder for the running kernel.
#pragma once

#include "profiler-core/sources/control/watch.h"

namespace iopro {

// `name` is "patch" or "bpf". If it is empty, the patches are used where the kernel has them.
RecorderAccess recorder_named(const std::string& name);

}  // namespace iopro
