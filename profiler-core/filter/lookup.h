// Some conditions name a thing in the trace: a call, a mark or a process tree. A pass of its own
// looks those up, before any row is tested.
#pragma once

#include "profiler-core/filter/filter.h"

namespace iopro {

// Returns the filter with its `from`, `to` and `tree_members` filled in. Throws Error for a call or
// mark that the trace lacks.
Filter look_up(const Pass& pass, Filter filter);

}  // namespace iopro
