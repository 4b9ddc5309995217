// The rules that hold for every file system that describes its metadata as items. It comes after
// the policies of those file systems, and handles what they leave.
#pragma once

#include "profiler-core/link/fs/commits.h"
#include "profiler-core/link/fs/items.h"
#include "profiler-core/link/fs/policy.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class ItemPolicy final : public FileSystemPolicy {
 public:
  ItemPolicy(Attribution& attribution, Commits& commits, Items& items)
      : attribution_(attribution), commits_(commits), items_(items) {}

  bool begin_work(Thread& thread, Work& work) override;
  bool begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) override;
  bool handle_item(Thread& thread, const ItemEvent& event) override;
  bool write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) override;
  void bio_submitted(const Thread* thread, LiveBio& bio) override;

 private:
  void change(Thread& thread, const ItemEvent& event);
  void join_commit(const ItemEvent& event, const Owners& owners);

  Attribution& attribution_;
  Commits& commits_;
  Items& items_;
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
