// What the two formats of stack profile share.
#pragma once

#include <string>

#include "exporters/output/destination.h"
#include "profiler-core/analysis/stack_stats.h"

namespace iopro {

using EncodeProfile = std::string (*)(const StackStats& stats, StackMeasure measure);

// Fails at the end of a trace that has no stacks.
std::unique_ptr<Sink> make_profile_exporter(const Destination& destination, EncodeProfile encode);

// The names of the frames that are added around a row's own.
std::string_view outermost_frame(const StackStats::Row& row, const Catalog& catalog);
std::string innermost_frame(const StackStats::Row& row, const Catalog& catalog);

}  // namespace iopro
