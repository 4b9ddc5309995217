#include "profiler-core/link/fs/jbd2.h"

namespace iopro::link {
namespace {

constexpr auto kFastCommit = Detail{IOPRO_DETAIL_FAST_COMMIT};

}  // namespace

Journals::Journal& Journals::journal(iopro_transaction of) {
  std::unique_ptr<Journal>& found = journals_[of.journal];
  if (!found) {
    found = std::make_unique<Journal>();
    found->first_seen = of.transaction;
  }
  return *found;
}

Journals::Transaction* Journals::transaction(iopro_transaction of) {
  Journal& its = journal(of);
  if (its.last_committed && its.last_committed->transaction == of.transaction) return nullptr;
  const auto [at, fresh] = its.open.try_emplace(of.transaction);
  if (fresh) at->second.row = {.device = devices_[of.journal], .transaction = of.transaction};
  return &at->second;
}

Journals::Transaction* Journals::being_committed(Key journal, bool fast) {
  const auto at = journals_.find(journal);
  if (at == journals_.end()) return nullptr;
  Journal& its = *at->second;
  if (fast) return its.fast ? &*its.fast : nullptr;
  return its.committing ? transaction({journal, *its.committing}) : nullptr;
}

CommitId Journals::identify(Transaction& transaction) {
  if (transaction.row.id == CommitId::none) transaction.row.id = next(context_.last_commit);
  return transaction.row.id;
}

// One transaction may have been committing, and one running, when the log began.
Charge Journals::stranger(iopro_transaction of) {
  const bool old = since(journal(of).first_seen, of.transaction) <= 1;
  return {.via = old ? context_.earlier() : Via::unknown};
}

void Journals::change(const iopro_change& block, Detail detail, const Owners& owners) {
  const iopro_transaction of{block.device, block.transaction};
  if (detail == kFastCommit) {
    journal(of).for_fast.add(owners);
    return;
  }
  const Sector sector = bounded_sector(block.sector);
  std::unique_ptr<Block>& entry = blocks_[{block.device, sector}];
  if (!entry) entry = std::make_unique<Block>();
  if (detail != Detail::none) entry->detail = detail;
  entry->freed = false;
  entry->journalled = block.journalled != 0;
  if (!entry->journalled) {
    entry->unwritten.add(owners);
    entry->last_changer = owners.charges.back();
    return;
  }
  // The same number on a file system made anew.
  Journal& its = journal(of);
  if (its.last_committed && its.last_committed->transaction == of.transaction) {
    its.last_committed.reset();
  }
  Transaction& running = *transaction(of);
  running.members.add(owners);
  auto& uncommitted = entry->uncommitted;
  if (uncommitted.empty() || uncommitted.back().first != block.transaction) {
    if (uncommitted.size() == 2) uncommitted.erase(uncommitted.begin());
    uncommitted.emplace_back(block.transaction, Sharers{});
    running.blocks.push_back(sector);
  }
  uncommitted.back().second.add(owners);
}

void Journals::forget(const iopro_change& block) {
  const auto at = blocks_.find({block.device, bounded_sector(block.sector)});
  if (at == blocks_.end()) return;
  // A committing transaction still writes its copy to the journal.
  at->second->freed = true;
  at->second->unwritten = {};
  if (at->second->uncommitted.empty()) blocks_.erase(at);
}

void Journals::write_home(Key device, Sector sector, Bytes size, Detail detail, Pieces& to) {
  Ground ground{IoClass::metadata, detail, Via::writeback};
  const auto at = blocks_.find({device, sector});
  // What was dirty before the start goes out with the block's first write.
  const bool is_first = written_home_.insert({device, sector}).second;
  if (at == blocks_.end() || at->second->unwritten.empty()) {
    const Charge older{.via = is_first ? context_.earlier() : Via::unknown};
    const Charge charge = at == blocks_.end() ? older : at->second->last_changer.value_or(older);
    append(to, {on_ground(charge, ground), size});
    return;
  }
  Block& block = *at->second;
  if (detail == Detail::none) ground.detail = block.detail;
  if (block.journalled) ground.via = Via::checkpoint;
  append_shares(to, block.unwritten.distinct(), ground, size, kNone, turn_);
  block.unwritten = {};
  if (block.uncommitted.empty() && block.journalled) blocks_.erase(at);
}

void Journals::write_copy(const iopro_journal_part& part, Ground ground, Pieces& to) {
  const auto at = blocks_.find({part.of.journal, bounded_sector(part.home_sector)});
  if (at != blocks_.end()) {
    Block& block = *at->second;
    ground.detail = block.detail;
    const auto changed = std::ranges::find(block.uncommitted, part.of.transaction,
                                           &std::pair<std::uint32_t, Sharers>::first);
    if (changed != block.uncommitted.end()) {
      append_shares(to, changed->second.distinct(), ground, part.size, kNone, turn_);
      if (block.goes_home()) block.unwritten.add(changed->second);
      block.uncommitted.erase(block.uncommitted.begin(), changed + 1);
      if (block.uncommitted.empty() && block.unwritten.empty()) blocks_.erase(at);
      return;
    }
  }
  append(to, {on_ground(stranger(part.of), ground), part.size});
}

CommitId Journals::write_block(const iopro_journal_part& part, Detail detail, const Owners& others,
                               Pieces& to) {
  Transaction* writing = nullptr;
  if (detail == kFastCommit) {
    writing = being_committed(part.of.journal, true);
  } else if (detail != Detail{IOPRO_DETAIL_JOURNAL_SUPERBLOCK}) {
    writing = transaction(part.of);
  } else if (others.charges.front().via == Via::kernel) {
    writing = being_committed(part.of.journal, false);
  }
  if (writing == nullptr) {
    append_shares(to, others.charges, {IoClass::journal, detail, Via::checkpoint}, part.size, kNone,
                  turn_);
    return CommitId::none;
  }
  const Ground ground{IoClass::journal, detail, Via::commit, identify(*writing)};
  writing->row.bytes += part.size;
  const Charge nobody = stranger({part.of.journal, writing->row.transaction});
  if (detail == Detail::none) {
    write_copy(part, ground, to);
  } else if (!writing->members.empty()) {
    append_shares(to, writing->members.distinct(), ground, part.size, kNone, writing->turn);
  } else if (!writing->waiters.empty() && nobody.via == Via::unknown) {
    // Nothing changed in it: it is there because someone asked for a commit.
    append_shares(to, writing->waiters.distinct(), ground, part.size, kNone, writing->turn);
  } else {
    append(to, {on_ground(nobody, ground), part.size});
  }
  return ground.commit;
}

CommitId Journals::serve(Key journal, bool fast, Pieces& to) {
  Transaction* writing = being_committed(journal, fast);
  if (writing == nullptr) return CommitId::none;
  const Ground ground{IoClass::journal, Detail::none, Via::commit, identify(*writing)};
  writing->waiters.append_links(to, ground, Sharers::Role::askers);
  writing->members.append_links(to, ground, Sharers::Role::bystanders);
  return ground.commit;
}

void Journals::wanted(iopro_transaction of, CommitReason reason, const Owners& by) {
  Transaction* its = transaction(of);
  if (its == nullptr) return;
  its->waiters.add(by);
  if (its->row.reason != CommitReason::unknown) return;
  its->row.reason = reason;
  its->row.trigger = by.charges.front().call;
}

void Journals::due(iopro_transaction of) {
  Transaction* its = transaction(of);
  if (its != nullptr && its->row.reason == CommitReason::unknown)
    its->row.reason = CommitReason::timer;
}

CommitId Journals::await(iopro_transaction of, const Owners& waiter) {
  Transaction* its = transaction(of);
  if (its == nullptr) return journal(of).last_committed->id;
  its->waiters.add(waiter);
  return identify(*its);
}

void Journals::await_fast(Key journal, const Owners& waiter) {
  if (Transaction* fast = being_committed(journal, true)) fast->waiters.add(waiter);
}

void Journals::begin(iopro_transaction of) {
  Journal& its = journal(of);
  its.last_committed.reset();
  Transaction& begun = *transaction(of);
  identify(begun);
  begun.row.start = context_.now;
  if (begun.row.reason == CommitReason::unknown) begun.row.reason = CommitReason::timer;
  its.committing = of.transaction;
  its.for_fast = {};
}

// A block that was freed is never copied to the journal. Another's copy went to a disk that is not
// recorded.
void Journals::drop_uncopied(iopro_transaction of, Sector sector) {
  const auto at = blocks_.find({of.journal, sector});
  if (at == blocks_.end()) return;
  auto& uncommitted = at->second->uncommitted;
  if (!uncommitted.empty() && uncommitted.front().first == of.transaction) {
    if (at->second->goes_home()) at->second->unwritten.add(uncommitted.front().second);
    uncommitted.erase(uncommitted.begin());
  }
  if (uncommitted.empty() && at->second->unwritten.empty()) blocks_.erase(at);
}

void Journals::end(iopro_transaction of) {
  Journal& its = journal(of);
  const auto at = its.open.find(of.transaction);
  if (at == its.open.end()) return;
  identify(at->second);
  for (const Sector sector : at->second.blocks) drop_uncopied(of, sector);
  Commit& row = its.last_committed.emplace(at->second.row);
  row.end = context_.now;
  its.open.erase(at);
  its.committing.reset();
  waiters_.committed(of.journal, row.id);
  context_.sink.commit(row);
}

void Journals::begin_fast(iopro_transaction of, const Owners& committer) {
  end_fast(of.journal);
  Journal& its = journal(of);
  Transaction& fast = its.fast.emplace(Transaction{});
  fast.row = {.device = devices_[of.journal],
              .transaction = of.transaction,
              .start = context_.now,
              .reason = CommitReason::fast,
              .trigger = committer.charges.front().call};
  fast.members = std::exchange(its.for_fast, {});
  fast.waiters.add(committer);
  if (fast.members.empty()) fast.members.add(committer);
}

void Journals::end_fast(Key journal) {
  const auto at = journals_.find(journal);
  if (at == journals_.end() || !at->second->fast) return;
  Transaction& fast = *at->second->fast;
  fast.row.end = context_.now;
  if (fast.row.id != CommitId::none) context_.sink.commit(fast.row);
  at->second->fast.reset();
}

std::int64_t Journals::owed() const {
  return std::ranges::count_if(blocks_, [](const auto& entry) {
    const Block& block = *entry.second;
    return block.goes_home() && !(block.unwritten.empty() && block.uncommitted.empty());
  });
}

void Journals::clear() {
  for (const auto& [key, its] : journals_) {
    for (const auto& [number, open] : its->open) {
      if (open.row.id != CommitId::none) context_.sink.commit(open.row);
    }
    if (its->fast && its->fast->row.id != CommitId::none) context_.sink.commit(its->fast->row);
  }
  journals_.clear();
  blocks_.clear();
}

}  // namespace iopro::link
