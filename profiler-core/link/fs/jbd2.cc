#include "profiler-core/link/fs/jbd2.h"

namespace iopro::link {
namespace {

CommitKey jbd2_commit(TransactionKey transaction) {
  return {{JournalKey::Kind::jbd2, transaction.journal}, transaction.number};
}

CommitKey fast_commit(DeviceKey device) {
  return {.journal = {JournalKey::Kind::jbd2, device}, .fast = true};
}

}  // namespace

Jbd2::Journal& Jbd2::journal_of(TransactionKey transaction) {
  const auto [at, added] = journals_.try_emplace(transaction.journal);
  if (added) at->second.first_seen = transaction.number;
  return at->second;
}

PendingCommit* Jbd2::pending(TransactionKey transaction) {
  if (journal_of(transaction).just_committed(transaction.number)) return nullptr;
  return &commits_.find_or_add(jbd2_commit(transaction));
}

PendingCommit* Jbd2::committing(DeviceKey device) {
  const auto at = journals_.find(device);
  if (at == journals_.end() || !at->second.committing) return nullptr;
  return pending({device, *at->second.committing});
}

std::optional<Jbd2::Closing> Jbd2::closing(DeviceId volume) {
  for (const auto& [device, journal] : journals_) {
    if (!journal.committing) continue;
    const PendingCommit* commit = commits_.find(jbd2_commit({device, *journal.committing}));
    if (commit != nullptr && commit->row.device == volume && commit->row.bytes == 0)
      return Closing{device, commit->row.start};
  }
  return std::nullopt;
}

// When the recording began, one transaction may have been committing and the next one running. Only
// those two can hold changes from before it.
Charge Jbd2::unattributed_charge(TransactionKey transaction) {
  const bool old = steps_between(journal_of(transaction).first_seen, transaction.number) <= 1;
  return {.via = old ? context_.via_of_unseen_change() : Via::unknown};
}

void Jbd2::change_block(Thread& thread, const BlockChangeEvent& event) {
  const Owners owners = attribution_.owners(thread);
  if (event.detail == Detail{IOPRO_DETAIL_FAST_COMMIT}) {
    journal_of(event.transaction).next_fast_commit.add(owners);
    return;
  }
  blocks_.change(event, owners);
  if (!event.journalled) return;
  // A committed transaction takes no more changes, so the file system must have been made anew.
  Journal& journal = journal_of(event.transaction);
  if (journal.just_committed(event.transaction.number)) journal.last_committed.reset();
  commits_.find_or_add(jbd2_commit(event.transaction)).members.add(owners);
}

void Jbd2::commit_wanted(Thread& thread, const CommitWantedEvent& event) {
  PendingCommit* commit = pending(event.transaction);
  if (commit == nullptr) return;
  const bool is_first = commit->row.reason == CommitReason::unknown;
  const bool syncs = thread.call() != nullptr && thread.call()->syncs;
  // Whichever call first finds a transaction too old starts its commit, in place of the timer.
  if (event.overdue && !syncs) {
    if (is_first) commit->row.reason = CommitReason::timer;
    return;
  }
  const Owners owners = attribution_.owners(thread);
  commit->requesters.add(owners);
  if (!is_first) return;
  commit->row.reason = syncs ? CommitReason::sync : CommitReason::forced;
  commit->row.trigger = owners.charges.front().call;
}

// Returns null for a block that is written outside any commit.
PendingCommit* Jbd2::commit_that_writes(const JournalPart& part, const Owners& writers) {
  const DeviceKey device = part.transaction.journal;
  if (part.detail == Detail{IOPRO_DETAIL_FAST_COMMIT}) return commits_.find(fast_commit(device));
  if (part.detail != Detail{IOPRO_DETAIL_JOURNAL_SUPERBLOCK}) return pending(part.transaction);
  // jbd2's thread updates the superblock during a commit. A call does so during a checkpoint.
  return writers.charges.front().via == Via::kernel ? committing(device) : nullptr;
}

void Jbd2::write_journal_block(Thread& thread, const JournalPart& part, LiveBio& bio) {
  const DeviceKey device = part.transaction.journal;
  bio.add_channel(WaitChannel::journal(device));
  const Owners writers = attribution_.owners(thread);
  PendingCommit* commit = commit_that_writes(part, writers);
  if (commit == nullptr) {
    bio.commit = CommitId::none;
    blocks_.share(writers.charges, {IoClass::journal, part.detail, Via::checkpoint}, part.size,
                  bio.slices);
    return;
  }
  bio.commit = commits_.identify(*commit);
  commit->row.bytes += part.size;
  Purpose purpose{IoClass::journal, part.detail, Via::commit, bio.commit};
  const Charge nobody = unattributed_charge({device, Sequence{commit->row.transaction}});
  if (part.detail == Detail::none) {
    if (!blocks_.write_copy(part, purpose, bio.slices))
      append_share(bio.slices, nobody, purpose, part.size);
  } else if (!commit->members.empty()) {
    append_shares(bio.slices, commit->members.distinct(), purpose, part.size, commit->turn);
  } else if (!commit->requesters.empty() && nobody.via == Via::unknown) {
    // Nothing changed in the transaction, so it is written because someone asked for it.
    append_shares(bio.slices, commit->requesters.distinct(), purpose, part.size, commit->turn);
  } else {
    append_share(bio.slices, nobody, purpose, part.size);
  }
}

void Jbd2::begin_commit(TransactionKey transaction) {
  Journal& journal = journal_of(transaction);
  journal.last_committed.reset();
  journal.committing = transaction.number;
  // A full commit covers all that was queued for a fast one.
  journal.next_fast_commit = {};
  PendingCommit& commit = commits_.find_or_add(jbd2_commit(transaction));
  commits_.identify(commit);
  commit.row.start = context_.now;
  if (commit.row.reason == CommitReason::unknown) commit.row.reason = CommitReason::timer;
}

void Jbd2::end_commit(TransactionKey transaction) {
  PendingCommit* commit = commits_.find(jbd2_commit(transaction));
  if (commit == nullptr) return;
  Journal& journal = journal_of(transaction);
  journal.last_committed = {transaction.number, commits_.identify(*commit)};
  journal.committing.reset();
  blocks_.end_transaction(transaction);
  commits_.end(jbd2_commit(transaction));
}

// It gets an ID, and with that a row, only if it writes something.
void Jbd2::begin_fast_commit(TransactionKey transaction, const Owners& committer) {
  commits_.end(fast_commit(transaction.journal));
  PendingCommit& commit = commits_.find_or_add(fast_commit(transaction.journal));
  commit.row.transaction = raw(transaction.number);
  commit.row.start = context_.now;
  commit.row.reason = CommitReason::fast;
  commit.row.trigger = committer.charges.front().call;
  commit.requesters.add(committer);
  commit.members = std::exchange(journal_of(transaction).next_fast_commit, {});
  if (commit.members.empty()) commit.members.add(committer);
}

bool Jbd2::begin_work(Thread& thread, Work& work) {
  if (const auto* commit = work.as<work::Jbd2Commit>()) {
    begin_commit(commit->transaction);
    work.journal = commit->transaction.journal;
  } else if (const auto* fast = work.as<work::Jbd2FastCommit>()) {
    begin_fast_commit(fast->transaction, attribution_.owners(thread));
    work.journal = fast->transaction.journal;
  } else if (const auto* checkpoint = work.as<work::Jbd2Checkpoint>()) {
    work.journal = checkpoint->journal;
    work.flush_purpose = {IoClass::journal, {}, Via::checkpoint};
  } else {
    return false;
  }
  work.layer = Layer::journal;
  return true;
}

void Jbd2::end_work(const Work& work) {
  if (const auto* commit = work.as<work::Jbd2Commit>()) end_commit(commit->transaction);
  if (work.is<work::Jbd2FastCommit>()) commits_.end(fast_commit(work.journal));
}

bool Jbd2::begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) {
  if (wait.kind == WaitKind::fast_commit) {
    if (PendingCommit* commit = commits_.find(fast_commit(wait.device)))
      commit->requesters.add(attribution_.owners(thread));
  } else if (wait.kind == WaitKind::commit || wait.kind == WaitKind::transaction) {
    const TransactionKey transaction{wait.device, wait.commit};
    if (PendingCommit* commit = pending(transaction)) {
      commit->requesters.add(wait.requests_commit ? attribution_.owners(thread) : Owners{});
      waiter.commit = commits_.identify(*commit);
    } else {
      waiter.commit = journal_of(transaction).last_committed->id;
    }
  } else {
    return false;
  }
  waiter.channel = WaitChannel::journal(wait.device);
  return true;
}

// A flush that the committing thread submits is for its commit.
void Jbd2::bio_submitted(const Thread* thread, LiveBio& bio) {
  if (thread == nullptr || !bio.parents.empty() || !flushes(bio.row.extent)) return;
  const Work* work = thread->journal_work();
  if (work == nullptr) return;
  const bool fast = work->is<work::Jbd2FastCommit>();
  if (!fast && !work->is<work::Jbd2Commit>()) return;
  PendingCommit* commit =
      fast ? commits_.find(fast_commit(work->journal)) : committing(work->journal);
  bio.commit = commit != nullptr ? commits_.identify(*commit) : CommitId::none;
  if (commit != nullptr) commits_.link_flush(*commit, bio.flush_slices());
}

}  // namespace iopro::link
