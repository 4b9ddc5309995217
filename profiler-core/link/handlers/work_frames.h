// Finds out on whose behalf a thread works when it opens a work frame, such as the writers of the
// range that writeback allocates blocks for.
#pragma once

#include "profiler-core/link/block/requests.h"
#include "profiler-core/link/cache/dirty_data.h"
#include "profiler-core/link/fs/file_systems.h"

namespace iopro::link {

class WorkFrames {
 public:
  WorkFrames(Context& context, DirtyData& dirty, Requests& requests, WaitQueues& wait_queues,
             FileSystems& file_systems)
      : context_(context),
        dirty_(dirty),
        requests_(requests),
        wait_queues_(wait_queues),
        file_systems_(file_systems) {}

  // Called before the frame is pushed.
  Work begin(Thread& thread, const WorkEvent& event);
  // Called after the frame has been popped, unless it was abandoned.
  void end(const Work& work);

 private:
  void find_owners(Thread& thread, Work& work);

  Context& context_;
  DirtyData& dirty_;
  Requests& requests_;
  WaitQueues& wait_queues_;
  FileSystems& file_systems_;
  std::int64_t last_identity_ = 0;
};

}  // namespace iopro::link
