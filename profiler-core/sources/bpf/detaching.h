// The kernel takes a grace period to detach each program, which adds up to seconds. So a child
// process does that, and nobody has to wait for it but the next recording.
#pragma once

#include <vector>

#include "profiler-core/io/descriptor.h"

namespace iopro::bpf {

// Opens or makes a file in /run/iopro, which stays afterwards. Gives no descriptor if it cannot.
Descriptor open_run_file(const char* name);

void detach_in_background(std::vector<Descriptor> links);
// Each program that is detached makes the others on its function lose exits. See lost_exits.h.
void wait_for_earlier_detaching();

}  // namespace iopro::bpf
