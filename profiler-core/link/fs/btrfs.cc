#include "profiler-core/link/fs/btrfs.h"

namespace iopro::link {
namespace {

CommitKey commit_of(const Work& commit) {
  const TransactionKey transaction = commit.as<work::BtrfsCommit>()->transaction;
  return item_commit(transaction.journal, transaction.number);
}

// The commit or the sync of the log that the thread is making in that file system, or null.
const Work* sync_of(const Thread& thread, DeviceKey file_system) {
  const Work* work = thread.journal_work();
  return work != nullptr && work->journal == file_system ? work : nullptr;
}

// Btrfs puts off much of a call's work, such as counting the references to its extents, and does it
// later for all calls together: in the commit, or in a kernel thread.
bool does_deferred_work(const Thread& thread, const Owners& owners) {
  const Work* work = thread.innermost_work(
      [](const Work& each) { return each.is<work::BtrfsCommit>() || !each.owners.empty(); });
  return (work != nullptr && work->is<work::BtrfsCommit>()) ||
         owners.charges.front().via == Via::kernel;
}

}  // namespace

// A call that commits for its own ends, as to make a snapshot, may have changed nothing before.
void Btrfs::begin_commit(Thread& thread, TransactionKey transaction, Work& work) {
  const Owners owners = attribution_.owners(thread);
  const bool syncs = thread.call() != nullptr && thread.call()->syncs;
  if (!syncs && owners.charges.front().via != Via::kernel)
    commits_.find_or_add(commit_of(work)).members.add(owners);
  work.journal = transaction.journal;
  work.io_wait =
      WaitEvent{.kind = WaitKind::commit, .device = work.journal, .commit = transaction.number};
}

bool Btrfs::begin_work(Thread& thread, Work& work) {
  if (const auto* upkeep = work.as<work::BtrfsUpkeep>()) {
    // A balance drops trees as snapshot cleaning does, and that is still the balance.
    if (thread.innermost_work(&Work::is<work::BtrfsUpkeep>) != nullptr) return true;
    const Target file =
        upkeep->via == Via::defrag ? attribution_.first_owner(thread).target : Target{};
    work.owners.push_back(
        {.call = thread.call_id(), .actor = thread.actor, .target = file, .via = upkeep->via});
    work.moves_files = true;
    return true;
  }
  if (const auto* commit = work.as<work::BtrfsCommit>()) {
    begin_commit(thread, commit->transaction, work);
  } else if (const auto* sync = work.as<work::BtrfsLogSync>()) {
    const std::span<const Charge> own = attribution_.owners(thread).charges;
    work.owners.assign(own.begin(), own.end());
    work.journal = sync->device;
    work.io_wait = WaitEvent{.kind = WaitKind::log_force, .device = work.journal};
  } else {
    return false;
  }
  work.layer = Layer::journal;
  return true;
}

// Many threads may be in the same commit. None of them leaves it before the superblocks are
// written.
void Btrfs::end_work(const Work& work) {
  if (!work.is<work::BtrfsCommit>()) return;
  const CommitKey key = commit_of(work);
  commits_.end(key);
  items_.forget_up_to(work.journal, key.number);
}

bool Btrfs::begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) {
  const bool for_commit = wait.kind == WaitKind::commit || wait.kind == WaitKind::transaction;
  if ((!for_commit && wait.kind != WaitKind::log_force) || !devices_.is_pool(wait.device))
    return false;
  if (for_commit) {
    commits_.await_up_to(item_commit(wait.device, wait.commit), thread, waiter,
                         wait.requests_commit ? attribution_.owners(thread) : Owners{});
  }
  waiter.channel = WaitChannel::journal(wait.device);
  return true;
}

void Btrfs::change_block(Thread& thread, const ItemEvent& event) {
  Items::Item& block = items_.find_or_add(event.item);
  if (!block.dirty || block.commit != event.checkpoint)
    block = {.commit = event.checkpoint, .dirty = true};
  const Owners owners = attribution_.owners(thread);
  if (event.action == ItemAction::log_changed) return block.owners.add(owners);
  if (does_deferred_work(thread, owners)) return;
  block.owners.add(owners);
  commits_.find_or_add(item_commit(event.item.device, event.checkpoint)).members.add(owners);
}

bool Btrfs::handle_item(Thread& thread, const ItemEvent& event) {
  if (event.action == ItemAction::tree_changed || event.action == ItemAction::log_changed) {
    change_block(thread, event);
  } else if (event.action != ItemAction::tree_cleared) {
    return false;
  } else if (Items::Item* block = items_.find(event.item)) {
    // Its owners stay: a commit under way still writes it, and so does a zoned disk, as zeros.
    block->dirty = false;
  }
  return true;
}

void Btrfs::write_block(const ItemPart& part, Purpose& purpose, LiveBio& bio) {
  const bool is_log = part.detail == Detail{IOPRO_DETAIL_LOG_TREE};
  if (is_log) purpose.io_class = IoClass::journal;
  Items::Item* block = items_.find(part.item);
  if (block != nullptr && block->owners.empty()) {
    commits_.share_by_sample(item_commit(part.item.device, block->commit), purpose, part.size,
                             bio.slices);
    return items_.forget(part.item);
  }
  if (is_log && block != nullptr) {
    Log& log = logs_[part.item.device];
    // An fsync that gave up on the log has made a commit instead.
    if (std::exchange(log.transaction, block->commit) != block->commit) log.unsynced = {};
    log.unsynced.add(block->owners);
  }
  append_shares(bio.slices, items_.take_owners(part.item), purpose, part.size, turn_);
}

const std::vector<Charge>& Btrfs::syncers(const Work& sync) {
  Log& log = logs_[sync.journal];
  if (std::exchange(log.sync, sync.identity) != sync.identity) {
    log.unsynced.add({sync.owners, sync.identity});
    const std::span<const Charge> all = log.unsynced.distinct();
    log.syncing.assign(all.begin(), all.end());
    log.unsynced = {};
  }
  return log.syncing;
}

void Btrfs::write_superblock(Thread& thread, const ItemPart& part, const Purpose& purpose,
                             LiveBio& bio) {
  const Work* sync = sync_of(thread, part.item.device);
  if (sync == nullptr) {
    // The commit began before the run.
    append_share(bio.slices, {.via = context_.via_of_unseen_change()}, purpose, part.size);
  } else if (sync->is<work::BtrfsLogSync>()) {
    append_shares(bio.slices, syncers(*sync), purpose, part.size, turn_);
  } else {
    commits_.share_by_sample(commit_of(*sync), purpose, part.size, bio.slices);
  }
}

bool Btrfs::write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) {
  if (part.use != ItemUse::write_tree && part.use != ItemUse::write_superblock) return false;
  if (const Work* sync = sync_of(thread, part.item.device)) {
    purpose.via = Via::commit;
    // A worker may submit the bio, once it has its checksums.
    bio.add_channel(WaitChannel::journal(sync->journal));
    if (sync->is<work::BtrfsCommit>()) {
      Commit& row = commits_.start_on_write(commit_of(*sync), thread, *sync).row;
      row.bytes += part.size;
      bio.commit = purpose.commit = row.id;
    }
  }
  if (part.use == ItemUse::write_tree) {
    write_block(part, purpose, bio);
  } else {
    write_superblock(thread, part, purpose, bio);
  }
  return true;
}

// ItemPolicy links the flush of a commit, once the bio names that commit.
void Btrfs::bio_submitted(const Thread* thread, LiveBio& bio) {
  const Work* sync = thread != nullptr ? thread->journal_work() : nullptr;
  if (sync == nullptr || !bio.parents.empty() || !flushes(bio.row.extent)) return;
  if (sync->is<work::BtrfsCommit>()) {
    bio.commit = commits_.start_on_write(commit_of(*sync), *thread, *sync).row.id;
  } else if (sync->is<work::BtrfsLogSync>()) {
    append_shares(bio.flush_slices(), syncers(*sync), {IoClass::journal, {}, Via::commit}, 0,
                  turn_);
  }
}

void Btrfs::keep(IdsInUse& ids) const {
  for (const auto& [device, log] : logs_) {
    log.unsynced.keep(ids);
    for (const Charge& owner : log.syncing) ids.keep(owner);
  }
}

}  // namespace iopro::link
