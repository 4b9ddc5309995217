// Puts a call's phases into words.
#pragma once

#include <string>
#include <vector>

#include "exporters/views/explain/steps.h"
#include "profiler-core/analysis/evidence.h"

namespace iopro::explanation {

// Who was in the way, if anyone was, and what took most of a finished call's time, such as
// "waited 94.0 ms for a flush of commit 812, which was 93% filled by tar".
std::string verdict(const CallEvidence& call, const Evidence& evidence, const Catalog& catalog);

// How much of a call one step of its timeline covers.
enum class StepDetail : std::uint8_t {
  phase,
  request,  // or a stretch between requests; very short steps join their neighbour
  wait,
};

std::vector<Step> steps_of(const CallEvidence& call, const Evidence& evidence,
                           const Catalog& catalog, StepDetail detail);

}  // namespace iopro::explanation
