// Who is whose parent. The catalog has only PIDs for that, and the kernel uses those again.
// It tells them apart by the order of their IDs, which does not hold for a sink that can forget.
#pragma once

#include <vector>

#include "profiler-core/model/catalog.h"

namespace iopro {

class ProcessTree {
 public:
  explicit ProcessTree(const Catalog& catalog);

  // `none` if the parent is not in the trace.
  ProcessId parent(ProcessId process) const { return parents_[raw(process)]; }
  // Every process, each after its parent.
  const std::vector<ProcessId>& top_down() const { return top_down_; }

 private:
  std::vector<ProcessId> parents_;
  std::vector<ProcessId> top_down_;
};

}  // namespace iopro
