#include "profiler-core/sources/control/priority.h"

#include <sys/resource.h>

namespace iopro {

// Not a real-time policy: working off a full buffer would then keep the kernel's own I/O threads
// off that CPU. Where raising is forbidden, lost events are still counted and reported.
RaisedPriority::RaisedPriority() : original_nice_(::getpriority(PRIO_PROCESS, 0)) {
  ::setpriority(PRIO_PROCESS, 0, PRIO_MIN);
}

void RaisedPriority::give_up() const { ::setpriority(PRIO_PROCESS, 0, original_nice_); }

}  // namespace iopro
