// Feeds aggregators on another thread than the linker's, which is the one that sets the pace.
#pragma once

#include <vector>

#include "profiler-core/analysis/aggregator.h"

namespace iopro {

// Makes one pass that feeds the aggregators, in the background if all of them allow that.
void aggregate(const Pass& pass, const std::vector<Aggregator*>& members,
               Aggregators::OnFinish on_finish);

}  // namespace iopro
