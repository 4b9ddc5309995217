// Reads a blktrace recording, in either byte order, into the one model.
#pragma once

#include <span>

#include "profiler-core/model/sink.h"
#include "profiler-core/sources/blktrace/survey.h"

namespace iopro::blktrace {

// One pass over what was surveyed, from Sink::begin() to Sink::finish().
void read(const Survey& survey, Sink& sink, const OnProgress& on_progress);

}  // namespace iopro::blktrace
