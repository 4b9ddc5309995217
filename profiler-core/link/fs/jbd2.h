// The policy of jbd2, the journal of ext4, and of ext4's fast commits. The kernel names the
// transaction of every change, wait and journal block, and a commit is one work frame.
#pragma once

#include "profiler-core/link/fs/commits.h"
#include "profiler-core/link/fs/metadata_blocks.h"
#include "profiler-core/link/fs/policy.h"
#include "profiler-core/link/tasks/attribution.h"

namespace iopro::link {

class Jbd2 final : public FileSystemPolicy {
 public:
  Jbd2(Context& context, Attribution& attribution, Commits& commits, MetadataBlocks& blocks)
      : context_(context), attribution_(attribution), commits_(commits), blocks_(blocks) {}

  // These three handle the events that only jbd2 has.
  void change_block(Thread& thread, const BlockChangeEvent& event);
  void commit_wanted(Thread& thread, const CommitWantedEvent& event);
  void write_journal_block(Thread& thread, const JournalPart& part, LiveBio& bio);

  bool begin_work(Thread& thread, Work& work) override;
  void end_work(const Work& work) override;
  bool begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) override;
  void bio_submitted(const Thread* thread, LiveBio& bio) override;
  void clear() override { journals_.clear(); }
  void keep(IdsInUse& ids) const override {
    for (const auto& [device, journal] : journals_) journal.next_fast_commit.keep(ids);
  }

  // A commit that has begun and has written nothing yet. It is waiting for the threads that are
  // still in its transaction.
  struct Closing {
    DeviceKey journal;
    Nanos since;
  };
  std::optional<Closing> closing(DeviceId volume);

 private:
  struct Committed {
    Sequence number;
    CommitId id;
  };
  struct Journal {
    Sequence first_seen{};
    std::optional<Sequence> committing;
    std::optional<Committed> last_committed;
    OwnerSet next_fast_commit;  // who has queued something for it

    bool just_committed(Sequence number) const {
      return last_committed && last_committed->number == number;
    }
  };

  Journal& journal_of(TransactionKey transaction);
  // Returns null if it has just been committed.
  PendingCommit* pending(TransactionKey transaction);
  PendingCommit* committing(DeviceKey device);
  PendingCommit* commit_that_writes(const JournalPart& part, const Owners& writers);
  Charge unattributed_charge(TransactionKey transaction);
  void begin_commit(TransactionKey transaction);
  void end_commit(TransactionKey transaction);
  void begin_fast_commit(TransactionKey transaction, const Owners& committer);

  Context& context_;
  Attribution& attribution_;
  Commits& commits_;
  MetadataBlocks& blocks_;
  std::map<DeviceKey, Journal> journals_;
};

}  // namespace iopro::link
