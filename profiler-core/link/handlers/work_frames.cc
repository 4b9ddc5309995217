#include "profiler-core/link/handlers/work_frames.h"

#include "profiler-core/link/handlers/stacked_io.h"

namespace iopro::link {

void WorkFrames::find_owners(Thread& thread, Work& work) {
  if (const auto* allocate = work.as<work::Allocate>()) {
    work.owners = dirty_.allocate(allocate->inode, allocate->range, allocate->unwritten);
  } else if (const auto* convert = work.as<work::Convert>()) {
    work.owners = dirty_.convert(convert->inode, convert->range);
  } else if (const auto* loop = work.as<work::LoopRequest>()) {
    if (const LiveRequest* request = requests_.expect(loop->request)) {
      request->append_slices(work.loop_slices);
      work.loop_request = loop->request;
    }
    work.owners = owners_of(work.loop_slices);
    if (work.owners.empty()) work.owners.emplace_back();
  } else if (work.is<work::Kernel>()) {
    work.owners.push_back({.actor = thread.actor, .via = Via::kernel});
  } else if (is_mapper_work(work)) {
    work.layer = Layer::block;
  } else if (file_systems_.begin_work(thread, work)) {
    return;
  } else if (const auto* repack = work.as<work::Repack>()) {
    work.owners = dirty_.repack(repack->inode, repack->range);
  } else {
    // It is for a call that the log lacks, or of a kind from a newer kernel. Its owner is unknown.
    work.owners.emplace_back();
  }
}

Work WorkFrames::begin(Thread& thread, const WorkEvent& event) {
  Work work{.event = event,
            .start = context_.now,
            .layer = thread.frame_layer(),
            .identity = --last_identity_};
  find_owners(thread, work);
  return work;
}

void WorkFrames::end(const Work& work) {
  if (const auto* convert = work.as<work::Convert>()) {
    wait_queues_.pages_released(convert->inode, convert->range);
  } else if (!work.is<work::Allocate>()) {
    file_systems_.end_work(work);
  }
}

}  // namespace iopro::link
