// Finds a cgroup by its ID.
#pragma once

#include <cstdint>
#include <string>

namespace iopro::bpf {

// Its path in the unified hierarchy. Empty for the root, and if it has been removed.
std::string cgroup_path(std::uint64_t id);

}  // namespace iopro::bpf
