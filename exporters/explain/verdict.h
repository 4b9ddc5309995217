// Puts a call's phases into words.
#pragma once

#include <string>
#include <vector>

#include "exporters/explain/evidence.h"
#include "exporters/explain/steps.h"

namespace iopro::explanation {

// What took most of a finished call's time, such as
// "waited 94.0 ms for a flush of commit 812, which was 93% filled by tar".
std::string verdict(const CallEvidence& call, const Evidence& evidence, const Catalog& catalog);

// A step for each phase or, if `by_wait`, for each request waited for and each stretch between.
std::vector<Step> steps_of(const CallEvidence& call, const Evidence& evidence,
                           const Catalog& catalog, bool by_wait);

}  // namespace iopro::explanation
