// What it means for a thread to work for others, or to wait: whom it stands for, and on what.
#pragma once

#include "profiler-core/link/block/requests.h"
#include "profiler-core/link/cache/dirty_data.h"
#include "profiler-core/link/fs/commits.h"
#include "profiler-core/link/fs/fuse.h"
#include "profiler-core/link/fs/items.h"
#include "profiler-core/link/fs/jbd2.h"
#include "profiler-core/link/latency/accountant.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class Roles {
 public:
  Roles(Context& context, Devices& devices, DirtyData& dirty, Journals& journals, Bios& bios,
        Requests& requests, Waiters& waiters, Accountant& accountant, Blame& blame, Items& items,
        Checkpoints& checkpoints, Handoffs& handoffs)
      : context_(context),
        devices_(devices),
        dirty_(dirty),
        journals_(journals),
        bios_(bios),
        requests_(requests),
        waiters_(waiters),
        accountant_(accountant),
        blame_(blame),
        items_(items),
        checkpoints_(checkpoints),
        handoffs_(handoffs) {}

  // Changes `layer` where the work is in another than the frame around it.
  Work begin_work(Thread& thread, std::uint8_t kind, const iopro_range& facts, Layer& layer);
  void end_work(const Frame& frame);

  WaiterRef begin_wait(Thread& thread, WaitKind kind, const iopro_range& facts);
  void end_wait(Thread& thread, Waiter& waiter, Nanos end);

  // The innermost commit, checkpoint or garbage collection that the thread is making, or null.
  static const Frame* journal_work(const Thread& thread);

 private:
  std::optional<Topic> topic_of(Thread& thread, Waiter& waiter, const iopro_range& facts);

  Context& context_;
  Devices& devices_;
  DirtyData& dirty_;
  Journals& journals_;
  Bios& bios_;
  Requests& requests_;
  Waiters& waiters_;
  Accountant& accountant_;
  Blame& blame_;
  Items& items_;
  Checkpoints& checkpoints_;
  Handoffs& handoffs_;
  std::int64_t last_source_ = 0;
};

}  // namespace iopro::link
