// Attaches the programs that each serve a group of hooks. See programs/groups.h.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "profiler-core/sources/bpf/object_file.h"

namespace iopro::bpf {

// Up to Linux 6.13, a session catches a function's exit with a rethook. Later ones use the graph
// tracer.
bool has_rethooks(const KernelBtf& kernel);

// The best way that this kernel has.
Grouping choose_grouping(const KernelBtf& kernel, bool is_preemptible);

struct Sessions {
  std::vector<Descriptor> links;
  std::vector<Descriptor> idle_probes;  // on the tracepoints that the links follow

  // How many calls the links have had no room to follow.
  std::int64_t missed() const;
};

using IsWanted = std::function<bool(const Hook&)>;

// Returns nothing if the kernel refuses a link.
std::optional<Sessions> attach_sessions(const KernelBtf& kernel,
                                        std::span<const Dispatcher> dispatchers,
                                        const IsWanted& is_wanted, raw_functions& table,
                                        std::size_t cpus);

}  // namespace iopro::bpf
