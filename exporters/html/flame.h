// The tree that the page's flame graphs show.
#pragma once

#include "exporters/html/document.h"
#include "profiler-core/analysis/stack_stats.h"

namespace iopro::html {

// Each frame is [depth, name, bytes, time], and comes after its caller. A frame's sums include all
// that it calls. Frames too narrow to see are left in their callers' sums.
Json flame_frames(const StackStats& stats);

}  // namespace iopro::html
