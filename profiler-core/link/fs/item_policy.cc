#include "profiler-core/link/fs/item_policy.h"

namespace iopro::link {

bool ItemPolicy::begin_work(Thread& /*thread*/, Work& work) {
  if (const auto* item = work.as<work::Item>()) {
    work.owners = item->keeps_owners ? items_.owners(item->item) : items_.take_owners(item->item);
    return true;
  }
  // The page of a symlink that is stored in its inode is an item, and not file data.
  const auto* repack = work.as<work::Repack>();
  if (repack == nullptr || items_.find({.inode = repack->inode}) == nullptr) return false;
  work.owners = items_.take_owners({.inode = repack->inode});
  return true;
}

bool ItemPolicy::begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter) {
  if (wait.kind != WaitKind::log_force && wait.kind != WaitKind::checkpoint) return false;
  commits_.await_up_to(item_commit(wait.device, wait.commit), thread, waiter,
                       wait.requests_commit ? attribution_.owners(thread) : Owners{});
  waiter.channel = WaitChannel::journal(wait.device);
  return true;
}

void ItemPolicy::join_commit(const ItemEvent& event, const Owners& owners) {
  commits_.find_or_add(item_commit(event.item.device, event.checkpoint)).members.add(owners);
}

void ItemPolicy::change(Thread& thread, const ItemEvent& event) {
  // When a lazy timestamp falls due, the kernel only passes on a change that already has its
  // owners.
  const Work* work = thread.owning_work();
  if (work != nullptr && work->is<work::Kernel>() && items_.find(event.item) != nullptr) return;
  const Owners owners = attribution_.owners(thread);
  Items::Item& item = items_.find_or_add(event.item);
  item.owners.add(owners);
  item.commit = event.checkpoint;
  item.dirty = true;
  join_commit(event, owners);
}

bool ItemPolicy::handle_item(Thread& thread, const ItemEvent& event) {
  switch (event.action) {
    case ItemAction::changed:
      change(thread, event);
      return true;
    case ItemAction::noted:
      items_.find_or_add(event.item).owners.add(attribution_.owners(thread));
      return true;
    case ItemAction::forgotten:
      items_.forget(event.item);
      return true;
    case ItemAction::joined:
      join_commit(event, attribution_.owners(thread));
      return true;
    default:
      return false;
  }
}

bool ItemPolicy::write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) {
  const bool unlogged = part.use == ItemUse::write_unlogged;
  if (!unlogged && part.use != ItemUse::write && part.use != ItemUse::write_home) return false;
  if (unlogged && items_.find(part.item) == nullptr) {
    attribution_.share(thread, purpose, part.size, bio.slices);
  } else {
    append_shares(bio.slices, items_.take_owners(part.item), purpose, part.size, turn_);
  }
  return true;
}

// Any thread may submit a commit's block, so it is the bio that tells which commit a flush is for.
void ItemPolicy::bio_submitted(const Thread* /*thread*/, LiveBio& bio) {
  if (bio.commit == CommitId::none || !bio.parents.empty() || !flushes(bio.row.extent)) return;
  if (PendingCommit* commit = commits_.find(JournalKey::Kind::items, bio.commit))
    commits_.link_flush(*commit, bio.flush_links);
}

}  // namespace iopro::link
