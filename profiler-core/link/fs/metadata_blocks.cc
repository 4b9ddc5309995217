#include "profiler-core/link/fs/metadata_blocks.h"

namespace iopro::link {

void MetadataBlocks::change(const BlockChangeEvent& event, const Owners& owners) {
  const auto [device, transaction] = event.transaction;
  std::unique_ptr<Block>& block = blocks_[{device, event.sector}];
  if (!block) block = std::make_unique<Block>();
  if (event.detail != Detail::none) block->detail = event.detail;
  block->freed = false;
  block->journalled = event.journalled;
  if (!event.journalled) {
    block->unwritten.add(owners);
    block->last_changer = owners.charges.back();
    return;
  }
  auto& uncommitted = block->uncommitted;
  if (uncommitted.empty() || uncommitted.back().transaction != transaction) {
    if (uncommitted.size() == 2) uncommitted.erase(uncommitted.begin());
    uncommitted.push_back({transaction, {}});
    by_transaction_[{device, transaction}].push_back(event.sector);
  }
  uncommitted.back().owners.add(owners);
}

void MetadataBlocks::forget(const BlockChangeEvent& event) {
  const auto at = blocks_.find({event.transaction.journal, event.sector});
  if (at == blocks_.end()) return;
  // A transaction that is being committed still writes its copy to the journal.
  at->second->freed = true;
  at->second->unwritten = {};
  if (at->second->is_clean()) blocks_.erase(at);
}

bool MetadataBlocks::write_copy(const JournalPart& part, Purpose& purpose, Slices& to) {
  const auto at = blocks_.find({part.transaction.journal, part.home});
  if (at == blocks_.end()) return false;
  Block& block = *at->second;
  purpose.detail = block.detail;
  const auto changed =
      std::ranges::find(block.uncommitted, part.transaction.number, &Uncommitted::transaction);
  if (changed == block.uncommitted.end()) return false;
  share(changed->owners.distinct(), purpose, part.size, to);
  if (block.goes_home()) block.unwritten.add(changed->owners);
  block.uncommitted.erase(block.uncommitted.begin(), changed + 1);
  if (block.is_clean()) blocks_.erase(at);
  return true;
}

// Some blocks have had no write_copy(): those that were freed, and all of them if the journal is on
// a disk that is not recorded.
void MetadataBlocks::end_transaction(TransactionKey transaction) {
  const auto sectors = by_transaction_.extract({transaction.journal, transaction.number});
  if (sectors.empty()) return;
  for (const Sector sector : sectors.mapped()) {
    const auto at = blocks_.find({transaction.journal, sector});
    if (at == blocks_.end()) continue;
    Block& block = *at->second;
    if (!block.uncommitted.empty() && block.uncommitted.front().transaction == transaction.number) {
      if (block.goes_home()) block.unwritten.add(block.uncommitted.front().owners);
      block.uncommitted.erase(block.uncommitted.begin());
    }
    if (block.is_clean()) blocks_.erase(at);
  }
}

void MetadataBlocks::write_home(DeviceKey device, Sector sector, Bytes size, Detail detail,
                                Slices& to) {
  Purpose purpose{IoClass::metadata, detail, Via::writeback};
  const auto at = blocks_.find({device, sector});
  // Only a block's first write can carry a change from before the recording.
  const bool is_first = !lost_written_home_ && written_home_.insert({device, sector}).second;
  if (at == blocks_.end() || at->second->unwritten.empty()) {
    const Charge nobody{.via = is_first ? context_.via_of_unseen_change() : Via::unknown};
    append_share(to, at == blocks_.end() ? nobody : at->second->last_changer.value_or(nobody),
                 purpose, size);
    return;
  }
  Block& block = *at->second;
  if (detail == Detail::none) purpose.detail = block.detail;
  if (block.journalled) purpose.via = Via::checkpoint;
  share(block.unwritten.distinct(), purpose, size, to);
  block.unwritten = {};
  if (block.is_clean() && block.journalled) blocks_.erase(at);
}

std::int64_t MetadataBlocks::dirty_count() const {
  return std::ranges::count_if(blocks_, [](const auto& entry) {
    return entry.second->goes_home() && !entry.second->is_clean();
  });
}

void MetadataBlocks::clear() {
  blocks_.clear();
  by_transaction_.clear();
}

void MetadataBlocks::keep(IdsInUse& ids) {
  constexpr std::ptrdiff_t kMostWritten = 65536;
  if (std::ssize(written_home_) > kMostWritten) {
    written_home_ = {};
    lost_written_home_ = true;
  }
  const auto is_clean = [](const auto& entry) { return entry.second->is_clean(); };
  if (std::ranges::count_if(blocks_, is_clean) > kMostWritten) absl::erase_if(blocks_, is_clean);
  for (const auto& [key, block] : blocks_) {
    for (const Uncommitted& change : block->uncommitted) change.owners.keep(ids);
    block->unwritten.keep(ids);
    if (block->last_changer) ids.keep(*block->last_changer);
  }
}

}  // namespace iopro::link
