// The policy of Btrfs. It never writes a tree block in place: a transaction copies each block that
// it changes, and its commit writes the copies and then the superblocks. An fsync writes only the
// log trees and the superblocks.
#pragma once

#include "profiler-core/link/fs/commits.h"
#include "profiler-core/link/fs/items.h"
#include "profiler-core/link/fs/policy.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class Btrfs final : public FileSystemPolicy {
 public:
  Btrfs(Context& context, Devices& devices, Attribution& attribution, Commits& commits,
        Items& items)
      : context_(context),
        devices_(devices),
        attribution_(attribution),
        commits_(commits),
        items_(items) {}

  bool begin_work(Thread& thread, Work& work) override;
  void end_work(const Work& work) override;
  bool begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) override;
  bool handle_item(Thread& thread, const ItemEvent& event) override;
  bool write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) override;
  void bio_submitted(const Thread* thread, LiveBio& bio) override;
  void clear() override { logs_.clear(); }
  void keep(IdsInUse& ids) const override;

 private:
  // Whom the superblocks and the flushes of a sync of the log are for.
  struct Log {
    OwnerSet unsynced;  // the owners of the log blocks that were written since the last such sync
    Sequence transaction{};  // of those blocks
    std::vector<Charge> syncing;
    std::int64_t sync = 0;  // the identity of the work that serves `syncing`
  };

  void begin_commit(Thread& thread, TransactionKey transaction, Work& work);
  void change_block(Thread& thread, const ItemEvent& event);
  void write_block(const ItemPart& part, Purpose& purpose, LiveBio& bio);
  void write_superblock(Thread& thread, const ItemPart& part, const Purpose& purpose, LiveBio& bio);
  const std::vector<Charge>& syncers(const Work& sync);

  Context& context_;
  Devices& devices_;
  Attribution& attribution_;
  Commits& commits_;
  Items& items_;
  absl::flat_hash_map<DeviceKey, Log> logs_;
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
