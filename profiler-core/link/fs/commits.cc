#include "profiler-core/link/fs/commits.h"

namespace iopro::link {
namespace {

// Without this limit, each block of a large commit would have a row for each of thousands of calls.
constexpr Bytes kSmallestShare = 64;

}  // namespace

PendingCommit& Commits::find_or_add(const CommitKey& key) {
  if (last_found_ != nullptr && key == last_key_) return *last_found_;
  const auto [at, added] = journals_[key.journal].pending.try_emplace({key.fast, key.number});
  if (added)
    at->second.row = {.device = devices_[key.journal.device], .transaction = raw(key.number)};
  last_key_ = key;
  return *(last_found_ = &at->second);
}

PendingCommit* Commits::find(const CommitKey& key) {
  auto& pending = journals_[key.journal].pending;
  const auto at = pending.find({key.fast, key.number});
  return at == pending.end() ? nullptr : &at->second;
}

PendingCommit* Commits::find(JournalKey::Kind kind, CommitId id) {
  for (auto& [key, journal] : journals_) {
    if (key.kind != kind) continue;
    for (auto& [number, commit] : journal.pending) {
      if (commit.row.id == id) return &commit;
    }
  }
  return nullptr;
}

CommitId Commits::identify(PendingCommit& commit) {
  if (!commit.has_id()) commit.row.id = next(last_id_);
  return commit.row.id;
}

void Commits::end(const CommitKey& key) {
  last_found_ = nullptr;
  Journal& journal = journals_[key.journal];
  const auto ended = journal.pending.extract({key.fast, key.number});
  if (ended.empty() || !ended.mapped().has_id()) return;
  Commit& row = ended.mapped().row;
  row.end = context_.now;
  wait_queues_.commit_ended(key.journal.device, row.id);
  context_.sink.commit(row);
  journal.any_ended = true;
}

void Commits::clear() {
  for (const auto& [key, journal] : journals_) {
    for (const auto& [number, commit] : journal.pending) {
      if (commit.has_id()) context_.sink.commit(commit.row);
    }
  }
  journals_.clear();
  last_found_ = nullptr;
  open_waits_ = 0;
}

void Commits::link_flush(PendingCommit& commit, Slices& to) {
  const Purpose purpose{IoClass::journal, Detail::none, Via::commit, identify(commit)};
  const auto link = [&](OwnerSet& owners, bool bystanders) {
    for (Charge owner : owners.compacted()) {
      owner.bystander = bystanders;
      append_share(to, owner, purpose, 0);
    }
  };
  link(commit.requesters, false);
  link(commit.members, true);
}

void Commits::share_by_sample(const CommitKey& key, const Purpose& purpose, Bytes size,
                              Slices& to) {
  PendingCommit& commit = find_or_add(key);
  const bool seen_whole = journals_[key.journal].any_ended;
  const auto most = static_cast<std::size_t>(std::max<Bytes>(size / kSmallestShare, 1));
  std::span<const Charge> owners = commit.members.for_sampling(most);
  // If nothing changed in the commit, it is written because someone asked for it.
  if (owners.empty() && seen_whole) owners = commit.requesters.for_sampling(most);
  if (owners.empty()) {
    const bool kernels_own = seen_whole && commit.row.reason == CommitReason::background;
    append_share(to, {.via = kernels_own ? Via::kernel : context_.via_of_unseen_change()}, purpose,
                 size);
    return;
  }
  const std::size_t stride = (owners.size() + most - 1) / most;
  sample_.clear();
  for (std::size_t i = commit.next_sample++ % stride; i < owners.size(); i += stride)
    sample_.push_back(owners[i]);
  append_shares(to, sample_, purpose, size, commit.turn);
}

CommitReason Commits::reason_of(const Thread& thread) const {
  if (const LiveCall* call = thread.call(); call != nullptr && call->syncs)
    return CommitReason::sync;
  return context_.catalog.actors[thread.actor].kernel ? CommitReason::background
                                                      : CommitReason::forced;
}

void Commits::attach(PendingCommit& commit, const OpenWait& wait) {
  wait.waiter->commit = commit.row.id;
  wait.waiter->ready = kNone;
  for (const Charge& owner : wait.owners) commit.requesters.add(Owners::of_call(owner));
}

PendingCommit& Commits::start_on_write(const CommitKey& key, const Thread& thread,
                                       const Work& work) {
  PendingCommit& commit = find_or_add(key);
  if (commit.has_id()) return commit;
  commit.next_sample = stable_hash(raw(identify(commit)));
  Commit& row = commit.row;
  row.start = work.start;
  row.reason = reason_of(thread);
  row.trigger = thread.call_id();
  if (row.reason != CommitReason::background) {
    Charge writer{.call = thread.call_id(), .actor = thread.actor, .via = Via::direct};
    if (const LiveCall* call = thread.call()) writer.target = call->row.target;
    commit.requesters.add(Owners::of_call(writer));
  }
  for (const OpenWait& wait : journals_[key.journal].waits) {
    if (steps_between(key.number, wait.last) < 0) continue;
    attach(commit, wait);
    // A kernel thread makes the commit for the first call that asked for it.
    if (row.reason == CommitReason::background && !wait.owners.empty()) {
      row.reason = wait.reason;
      row.trigger = wait.owners.front().call;
    }
  }
  return commit;
}

void Commits::await_up_to(const CommitKey& last, const Thread& thread, Waiter& waiter,
                          const Owners& owners) {
  Journal& journal = journals_[last.journal];
  journal.waits.push_back(
      {&waiter, last.number, {owners.charges.begin(), owners.charges.end()}, reason_of(thread)});
  ++open_waits_;
  for (auto& [number, commit] : journal.pending) {
    if (commit.has_id() && steps_between(number.second, last.number) >= 0)
      attach(commit, journal.waits.back());
  }
}

void Commits::remove_wait(const Waiter& waiter) {
  for (auto& [key, journal] : journals_) {
    open_waits_ -=
        std::erase_if(journal.waits, [&](const OpenWait& wait) { return wait.waiter == &waiter; });
  }
}

std::vector<Charge> Commits::waiting_owners(JournalKey journal) {
  std::vector<Charge> all;
  for (const OpenWait& wait : journals_[journal].waits)
    all.insert(all.end(), wait.owners.begin(), wait.owners.end());
  keep_distinct(all);
  return all;
}

void Commits::keep(IdsInUse& ids) const {
  for (const auto& [key, journal] : journals_) {
    for (const auto& [number, commit] : journal.pending) {
      commit.members.keep(ids);
      commit.requesters.keep(ids);
    }
    for (const OpenWait& wait : journal.waits) {
      for (const Charge& owner : wait.owners) ids.keep(owner);
    }
  }
}

}  // namespace iopro::link
