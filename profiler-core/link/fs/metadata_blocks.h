// Remembers who changed each metadata block that lives in a buffer head, as those of ext4 do. It
// follows a change through the block's copy in the journal, if there is one, to the write at the
// block's home, which is its own place on the disk.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <absl/container/inlined_vector.h>

#include <memory>
#include <optional>

#include "profiler-core/link/base/events.h"
#include "profiler-core/link/charges/owner_set.h"

namespace iopro::link {

class MetadataBlocks {
 public:
  explicit MetadataBlocks(Context& context) : context_(context) {}

  void change(const BlockChangeEvent& event, const Owners& owners);
  // Called when the block is freed, so that it will not be written home.
  void forget(const BlockChangeEvent& event);

  // Appends the slices of the block's copy in the journal, and sets the `detail` of `purpose`.
  // Returns false, and appends nothing, if the log does not show the change.
  bool write_copy(const JournalPart& part, Purpose& purpose, Slices& to);
  // Called when the transaction has been committed.
  void end_transaction(TransactionKey transaction);
  // Appends the slices of a block that is written at its home.
  void write_home(DeviceKey device, Sector sector, Bytes size, Detail detail, Slices& to);
  // Appends equal shares of one block, with the remainder going round from block to block.
  void share(std::span<const Charge> owners, const Purpose& purpose, Bytes size, Slices& to) {
    append_shares(to, owners, purpose, size, turn_);
  }

  // How many changed blocks have yet to be written home.
  std::int64_t dirty_count() const;
  void clear();
  // Also bounds what it remembers of blocks that have been written.
  void keep(IdsInUse& ids);

 private:
  struct Uncommitted {
    Sequence transaction;
    OwnerSet owners;
  };
  struct Block {
    Detail detail{};
    bool journalled = false;
    bool freed = false;
    // A block can be in two transactions at once: the committing one, and then the running one.
    absl::InlinedVector<Uncommitted, 1> uncommitted;
    OwnerSet unwritten;  // whose changes the next write home carries
    // Without a journal, a change can land while the block is being written and dirty it again.
    std::optional<Charge> last_changer;

    // Journalled file data is written home as part of its file.
    bool goes_home() const { return detail != Detail{IOPRO_DETAIL_FILE_DATA} && !freed; }
    bool is_clean() const { return uncommitted.empty() && unwritten.empty(); }
  };
  using BlockKey = std::pair<DeviceKey, Sector>;

  Context& context_;
  absl::flat_hash_map<BlockKey, std::unique_ptr<Block>> blocks_;
  absl::flat_hash_map<std::pair<DeviceKey, Sequence>, std::vector<Sector>> by_transaction_;
  absl::flat_hash_set<BlockKey> written_home_;  // ever, in this trace
  bool lost_written_home_ = false;  // it grew too large, so that no write is known to be a first
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
