// `iopro diff`: what changed between two runs.
#pragma once

#include <string>

#include "exporters/format/page.h"
#include "profiler-core/model/sink.h"

namespace iopro {

struct Run {
  std::string name;
  Pass pass;  // made once; it should hand on only the matching shares
};

// `top` is the number of rows in each ranking.
Page make_diff(const Run& a, const Run& b, std::size_t top);

}  // namespace iopro
