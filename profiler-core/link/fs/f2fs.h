// The policy of f2fs: checkpoints, garbage collection and merged flushes. A checkpoint is one work
// frame, and every item that is written inside that frame counts towards it.
#pragma once

#include "profiler-core/link/fs/commits.h"
#include "profiler-core/link/fs/items.h"
#include "profiler-core/link/fs/policy.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class F2fs final : public FileSystemPolicy {
 public:
  F2fs(Context& context, Attribution& attribution, Commits& commits, Items& items)
      : context_(context), attribution_(attribution), commits_(commits), items_(items) {}

  bool begin_work(Thread& thread, Work& work) override;
  void end_work(const Work& work) override;
  bool begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) override;
  bool handle_item(Thread& thread, const ItemEvent& event) override;
  bool write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) override;
  void bio_submitted(const Thread* thread, LiveBio& bio) override;
  void clear() override { next_flush_.clear(); }
  void keep(IdsInUse& ids) const override {
    for (const auto& [device, owners] : next_flush_) owners.keep(ids);
  }

 private:
  std::vector<Charge> take_flush_owners(DeviceKey device);

  Context& context_;
  Attribution& attribution_;
  Commits& commits_;
  Items& items_;
  absl::flat_hash_map<DeviceKey, OwnerSet>
      next_flush_;  // whom each device's next merged flush serves
};

}  // namespace iopro::link
