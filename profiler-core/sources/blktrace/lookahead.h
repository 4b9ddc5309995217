// An extra pass over a recording, which finds the requests and bios whose completions never come.
// If the pairing did not know those in advance, each would take a later one's completion, or stay
// in the queue depth for ever.
#pragma once

#include "profiler-core/sources/blktrace/survey.h"

namespace iopro::blktrace {

// Fills in Survey::outcomes, Survey::doubtful and each disk's `losses`.
void find_outcomes(Survey& survey, const OnProgress& on_progress);

}  // namespace iopro::blktrace
