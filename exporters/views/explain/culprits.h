// Puts into words who was in a call's way.
#pragma once

#include <string>

#include "exporters/format/page.h"
#include "profiler-core/analysis/evidence.h"

namespace iopro::explanation {

// Such as "was held up for 1.20 s by hog (pid 12), whose writeback of /big was ahead in the disk's
// queue". It is empty unless another process, or a cgroup's limit, took much of the call's time.
std::string culprit_verdict(const CallEvidence& call, const Catalog& catalog);

void write_delays(Page& page, const CallEvidence& call, const Catalog& catalog);

}  // namespace iopro::explanation
