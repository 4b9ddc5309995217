// Adds each process's executable, title and parent to a recording.
#pragma once

#include <memory>

#include "profiler-core/sources/log/annotator.h"

namespace iopro {

// It never fails: where nothing can be learnt, the result is null.
std::unique_ptr<Annotator> start_process_annotator(bool with_arguments, bool for_ring);

}  // namespace iopro
