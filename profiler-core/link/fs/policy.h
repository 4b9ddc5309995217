// What the linker asks of a file system: the rules for its own kinds of work, waits and metadata.
// docs/file-systems.md tells how to add one.
#pragma once

#include "profiler-core/link/block/bios.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

// Events do not say which file system they come from, but each file system has kinds of its own. So
// an event is offered to each policy in turn, until one returns true to say that it has handled it.
class FileSystemPolicy {
 public:
  virtual ~FileSystemPolicy() = default;

  // Called before a work frame is pushed. Fills in whom the work is for, and its layer.
  virtual bool begin_work(Thread& /*thread*/, Work& /*work*/) { return false; }
  // Called on every policy when a work frame has been left.
  virtual void end_work(const Work& /*work*/) {}
  // Called when the thread blocks. Sets the waiter's channel, and ties it to a commit.
  virtual bool begin_wait(Thread& /*thread*/, const WaitEvent& /*wait*/, Waiter& /*waiter*/) {
    return false;
  }
  virtual bool handle_item(Thread& /*thread*/, const ItemEvent& /*event*/) { return false; }
  // Called when an item is put into a bio to be written. Appends its slices to the bio's. A policy
  // may also just refine `purpose`, and leave the owners to a later one.
  virtual bool write_item(Thread& /*thread*/, const ItemPart& /*part*/, Purpose& /*purpose*/,
                          LiveBio& /*bio*/) {
    return false;
  }
  // Called on every policy for a bio that belongs to a commit, or is submitted inside a work frame.
  // `thread` is null if an interrupt submits it.
  virtual void bio_submitted(const Thread* /*thread*/, LiveBio& /*bio*/) {}
  // Called at a gap and at the end of the trace.
  virtual void clear() {}
  // Called in a sweep. Marks every charge that the policy holds.
  virtual void keep(IdsInUse& /*ids*/) const {}
};

}  // namespace iopro::link
