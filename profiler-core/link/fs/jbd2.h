// Who changed each metadata block, from the change through its commit to the write at its home.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include "profiler-core/link/latency/wait_queues.h"
#include "profiler-core/link/objects/devices.h"

namespace iopro::link {

class Journals {
 public:
  Journals(Context& context, Devices& devices, Waiters& waiters)
      : context_(context), devices_(devices), waiters_(waiters) {}

  void change(const iopro_change& block, Detail detail, const Owners& owners);
  void forget(const iopro_change& block);
  void write_home(Key device, Sector sector, Bytes size, Detail detail, Pieces& to);

  void wanted(iopro_transaction of, CommitReason reason, const Owners& by);
  void due(iopro_transaction of);
  // Notes that the commit serves `waiter` too.
  CommitId await(iopro_transaction of, const Owners& waiter);
  void await_fast(Key journal, const Owners& waiter);
  void begin(iopro_transaction of);
  void end(iopro_transaction of);
  void begin_fast(iopro_transaction of, const Owners& committer);
  void end_fast(Key journal);

  // Returns the commit that the block belongs to. `others` are charged outside of a commit.
  CommitId write_block(const iopro_journal_part& part, Detail detail, const Owners& others,
                       Pieces& to);
  // Links, with 0 bytes, all whom a flush by the journal's commit serves.
  CommitId serve(Key journal, bool fast, Pieces& to);

  // How many changed blocks have yet to be written at their homes.
  std::int64_t owed() const;
  void clear();

 private:
  struct Transaction {
    Commit row;
    Sharers members;
    Sharers waiters;
    std::vector<Sector> blocks;
    std::size_t turn = 0;
  };
  struct Journal {
    absl::btree_map<std::uint32_t, Transaction> open;
    std::uint32_t first_seen = 0;
    std::optional<std::uint32_t> committing;
    std::optional<Commit> last_committed;
    Sharers for_fast;
    std::optional<Transaction> fast;
  };
  struct Block {
    Detail detail{};
    bool journalled = false;
    bool freed = false;
    absl::InlinedVector<std::pair<std::uint32_t, Sharers>, 1> uncommitted;
    Sharers unwritten;
    // With no journal, a change can land as the block is being written, and dirty it again.
    std::optional<Charge> last_changer;

    // File data goes home as part of its file.
    bool goes_home() const { return detail != Detail{IOPRO_DETAIL_FILE_DATA} && !freed; }
  };
  using BlockKey = std::pair<Key, Sector>;

  Journal& journal(iopro_transaction of);
  // Null if it has been committed.
  Transaction* transaction(iopro_transaction of);
  Transaction* being_committed(Key journal, bool fast);
  CommitId identify(Transaction& transaction);
  Charge stranger(iopro_transaction of);
  void drop_uncopied(iopro_transaction of, Sector sector);
  void write_copy(const iopro_journal_part& part, Ground ground, Pieces& to);

  Context& context_;
  Devices& devices_;
  Waiters& waiters_;
  absl::btree_map<Key, std::unique_ptr<Journal>> journals_;
  absl::flat_hash_map<BlockKey, std::unique_ptr<Block>> blocks_;
  absl::flat_hash_set<BlockKey> written_home_;
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
