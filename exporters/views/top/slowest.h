// What `top` says about a row's slowest call.
#pragma once

#include <string>

#include "profiler-core/analysis/evidence.h"
#include "profiler-core/analysis/live/tally.h"

namespace iopro::top {

// The text of `explain`, or a shorter one for evidence that lacks the call's steps.
std::string explain_slowest(const Evidence& evidence, const Catalog& catalog);
// That text if it was kept, and else one sentence.
std::string explanation_of(const Figures& figures);

}  // namespace iopro::top
