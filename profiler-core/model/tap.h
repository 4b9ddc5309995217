// Lets an output see the rows that a filter would hold back.
#pragma once

#include "profiler-core/model/sink.h"

namespace iopro {

// Makes the pass for `next`, with a sink of its own in between.
using Tap = std::function<void(const Pass& pass, Sink& next)>;

}  // namespace iopro
