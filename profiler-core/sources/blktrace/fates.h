// A look ahead through a recording, for the requests and bios whose completions never come. Known
// in advance, they neither take the completion of another nor add to the queue depth for good.
#pragma once

#include "profiler-core/sources/blktrace/survey.h"

namespace iopro::blktrace {

// Fills in Survey::fates, Survey::doubtful and each disk's `losses`.
void find_fates(Survey& survey, const Advance& advance);

}  // namespace iopro::blktrace
