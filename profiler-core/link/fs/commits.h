// The commit tracker of all file systems. It follows each jbd2 or Btrfs transaction, XFS log push
// and f2fs checkpoint from its first change to its row: who is in it, who asked for it and who
// waits for it. The file system's policy decides when a commit starts and ends, and which bytes it
// writes.
#pragma once

#include <map>

#include "profiler-core/link/charges/owner_set.h"
#include "profiler-core/link/objects/devices.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

// A device may be given another file system during a trace, so its number alone is not enough.
struct JournalKey {
  // Which events number the commits. ITEM events do not tell which file system wrote them.
  enum class Kind : std::uint8_t { jbd2, items };

  Kind kind{};
  DeviceKey device{};
  auto operator<=>(const JournalKey&) const = default;
};

struct CommitKey {
  JournalKey journal;
  Sequence number{};
  bool fast = false;  // ext4's fast commit, of which a journal has one at a time
  bool operator==(const CommitKey&) const = default;
};

// The key of a commit that ITEM events refer to.
inline CommitKey item_commit(DeviceKey device, Sequence number) {
  return {{JournalKey::Kind::items, device}, number};
}

// A commit that is still gathering changes, or is being written.
struct PendingCommit {
  Commit row;            // it is written out only if it gets an ID
  OwnerSet members;      // who changed something in it
  OwnerSet requesters;   // who asked for it, or waits for it to make their own changes durable
  std::size_t turn = 0;  // for append_shares()
  std::size_t next_sample = 0;  // for share_by_sample()

  bool has_id() const { return row.id != CommitId::none; }
};

class Commits {
 public:
  Commits(Context& context, Devices& devices, WaitQueues& wait_queues)
      : context_(context), devices_(devices), wait_queues_(wait_queues) {}

  // A reference to a commit stays valid until its end().
  PendingCommit& find_or_add(const CommitKey& key);
  PendingCommit* find(const CommitKey& key);
  PendingCommit* find(JournalKey::Kind kind, CommitId id);
  // Gives the commit an ID, unless it has one, and returns that.
  CommitId identify(PendingCommit& commit);
  // Writes its row and readies its waiters, if it has an ID. Then forgets it.
  void end(const CommitKey& key);
  // Writes the commits that have not ended.
  void clear();
  void keep(IdsInUse& ids) const;

  // Appends a slice of 0 bytes for each call that a flush for the commit serves: first for its
  // requesters, and then for its members, as bystanders.
  void link_flush(PendingCommit& commit, Slices& to);
  // Appends the shares of a block that the whole commit shares. A large commit has more members
  // than a block has room for, so each block takes another even sample of them.
  void share_by_sample(const CommitKey& key, const Purpose& purpose, Bytes size, Slices& to);

  // The rest is for file systems that set out on a commit before they know whether there is
  // anything to write, so that a thread cannot know which commit it will have waited for.

  // Called for each write of the commit. The first one starts it, as of the start of `work`.
  PendingCommit& start_on_write(const CommitKey& key, const Thread& thread, const Work& work);
  // Ties the waiter to every commit up to `last` that is being written or starts during the wait.
  // Without `owners`, those commits are merely in its way.
  void await_up_to(const CommitKey& last, const Thread& thread, Waiter& waiter,
                   const Owners& owners);
  // Must be called at the end of every wait.
  void end_wait(const Waiter& waiter) {
    if (open_waits_ > 0) remove_wait(waiter);
  }
  // Returns the owners of all the waits that await_up_to() has begun and that have not ended.
  std::vector<Charge> waiting_owners(JournalKey journal);

 private:
  struct OpenWait {
    Waiter* waiter;
    Sequence last;
    std::vector<Charge> owners;
    CommitReason reason;
  };
  struct Journal {
    std::map<std::pair<bool, Sequence>, PendingCommit> pending;  // by `fast` and `number`
    std::vector<OpenWait> waits;
    bool any_ended = false;  // until then, a commit may hold changes from before the recording
  };

  CommitReason reason_of(const Thread& thread) const;
  static void attach(PendingCommit& commit, const OpenWait& wait);
  void remove_wait(const Waiter& waiter);

  Context& context_;
  Devices& devices_;
  WaitQueues& wait_queues_;
  std::map<JournalKey, Journal> journals_;
  CommitKey last_key_;
  PendingCommit* last_found_ = nullptr;
  std::size_t open_waits_ = 0;
  CommitId last_id_{};
  std::vector<Charge> sample_;
};

}  // namespace iopro::link
