// Adds the user stack of each call to a recording.
#pragma once

#include <memory>

#include "profiler-core/filter/filter.h"
#include "profiler-core/sources/log/annotator.h"

namespace iopro {

// Throws Error if this machine cannot give stacks. `stack_bytes` of each are unwound.
std::unique_ptr<Annotator> start_stack_annotator(const Filter& filter, Bytes stack_bytes,
                                                 bool for_ring);

}  // namespace iopro
