// Puts a call's phases into words.
#pragma once

#include <string>
#include <vector>

#include "exporters/views/explain/evidence.h"
#include "exporters/views/explain/steps.h"

namespace iopro::explanation {

// What took most of a finished call's time, such as
// "waited 94.0 ms for a flush of commit 812, which was 93% filled by tar".
std::string verdict(const CallEvidence& call, const Evidence& evidence, const Catalog& catalog);

// How much of a call one step of its timeline covers.
enum class Grain : std::uint8_t {
  phase,
  request,  // or a stretch between requests; slivers join their neighbour
  wait,
};

std::vector<Step> steps_of(const CallEvidence& call, const Evidence& evidence,
                           const Catalog& catalog, Grain grain);

// The request's bytes that garbage collection moved.
Bytes collected(const RequestEvidence& request);

}  // namespace iopro::explanation
