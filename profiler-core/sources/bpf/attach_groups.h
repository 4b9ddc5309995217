// Attaches the programs that each serve a group of hooks. See programs/groups.h.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "profiler-core/sources/bpf/object_file.h"

namespace iopro::bpf {

// The best way that this kernel has.
Grouping choose_grouping(const KernelBtf& kernel, bool is_preemptible);

using IsWanted = std::function<bool(const Hook&)>;

// These return the links, or nothing if the kernel refuses one.
std::optional<std::vector<Descriptor>> attach_multi(std::span<const Dispatcher> dispatchers,
                                                    const IsWanted& is_wanted);
std::optional<std::vector<Descriptor>> attach_sessions(std::span<const Dispatcher> dispatchers,
                                                       const IsWanted& is_wanted,
                                                       raw_functions& table, std::size_t cpus);

// How many calls a session's link has had no room to follow.
std::int64_t missed_by_session(const Descriptor& link);

}  // namespace iopro::bpf
