// Profiles of user stacks, for flame graph tools. Each stack has its program as the outermost frame
// and the system call as the innermost.
#pragma once

#include "exporters/output/destination.h"

namespace iopro {

// A line for each stack, as flamegraph.pl, inferno and speedscope read it.
std::unique_ptr<Sink> make_folded_exporter(const Destination& destination);
// pprof's profile.proto, with both disk bytes and time.
std::unique_ptr<Sink> make_pprof_exporter(const Destination& destination);

}  // namespace iopro
