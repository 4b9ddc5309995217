// Chooses the recorder for the running kernel.
#pragma once

#include "profiler-core/sources/control/recorder.h"

namespace iopro {

std::unique_ptr<Recorder> open_recorder();

}  // namespace iopro
