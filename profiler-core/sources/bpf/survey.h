// Finds out whether this machine allows BPF programs at all, and says why if it does not.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "profiler-core/error.h"
#include "profiler-core/sources/bpf/programs/records.h"

namespace iopro::bpf {

// Runs a first small program. Throws an error that names the cause if this machine allows none.
raw_survey survey_kernel();

// The addresses of the kernel's symbols. Each is 0 if there is none, or the kernel hides it.
std::vector<std::uint64_t> addresses_of(std::span<const std::string> symbols);

// What to tell the user when the kernel refuses a program with this errno.
Error refusal(int error);

// Set IOPRO_BPF_DEBUG to see why a feature is left out.
bool is_debugging();

}  // namespace iopro::bpf
