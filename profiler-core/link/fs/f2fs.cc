#include "profiler-core/link/fs/f2fs.h"

namespace iopro::link {
namespace {

// f2fs has one checkpoint at a time, and its events all give that the number 0.
CommitKey running_checkpoint(DeviceKey device) { return item_commit(device, Sequence{0}); }

}  // namespace

std::vector<Charge> F2fs::take_flush_owners(DeviceKey device) {
  auto flush = next_flush_.extract(device);
  if (flush.empty()) return {{.via = context_.via_of_unseen_change()}};
  const std::span<const Charge> owners = flush.mapped().distinct();
  return {owners.begin(), owners.end()};
}

bool F2fs::begin_work(Thread& thread, Work& work) {
  if (const auto* checkpoint = work.as<work::F2fsCheckpoint>()) {
    // With checkpoint_merge, a kernel thread writes the checkpoint for the calls that wait for it.
    if (attribution_.first_owner(thread).via == Via::kernel) {
      work.owners = commits_.waiting_owners(running_checkpoint(checkpoint->device).journal);
    }
    work.journal = checkpoint->device;
    work.layer = Layer::journal;
  } else if (const auto* gc = work.as<work::F2fsGc>()) {
    const Charge collector = attribution_.first_owner(thread);
    work.owners.push_back({.call = collector.call, .actor = collector.actor, .via = Via::gc});
    work.journal = gc->device;
    work.moves_files = true;
  } else if (const auto* flush = work.as<work::F2fsMergedFlush>()) {
    work.owners = take_flush_owners(flush->device);
  } else {
    return false;
  }
  return true;
}

void F2fs::end_work(const Work& work) {
  if (!work.is<work::F2fsCheckpoint>()) return;
  // If f2fs found no reason to write the checkpoint, its members stay for the next one.
  const CommitKey key = running_checkpoint(work.journal);
  if (const PendingCommit* commit = commits_.find(key); commit != nullptr && commit->has_id())
    commits_.end(key);
}

bool F2fs::begin_wait(Thread& /*thread*/, const WaitEvent& wait, Waiter& waiter) {
  if (wait.kind == WaitKind::gc) waiter.channel = WaitChannel::journal(wait.device);
  if (wait.kind == WaitKind::flush) waiter.channel = WaitChannel::merged_flush(wait.device);
  return waiter.channel.has_value();
}

// A call that wants a merged flush is noted as an item, which the flushing thread then picks up.
bool F2fs::handle_item(Thread& /*thread*/, const ItemEvent& event) {
  if (event.action != ItemAction::flushing) return false;
  if (const Items::Item* item = items_.find(event.item))
    next_flush_[event.item.device].add(item->owners);
  items_.forget(event.item);
  return true;
}

bool F2fs::write_item(Thread& thread, const ItemPart& part, Purpose& purpose, LiveBio& bio) {
  if (const Work* work = thread.innermost_work(&Work::is<work::F2fsCheckpoint>)) {
    Commit& row = commits_.start_on_write(running_checkpoint(work->journal), thread, *work).row;
    row.transaction = raw(work->as<work::F2fsCheckpoint>()->version);
    row.bytes += part.size;
    purpose.commit = row.id;
    purpose.via = Via::checkpoint;
    bio.commit = std::max(bio.commit, row.id);
  }
  if (part.use != ItemUse::write_shared) return false;
  commits_.share_by_sample(running_checkpoint(part.item.device), purpose, part.size, bio.slices);
  return true;
}

void F2fs::bio_submitted(const Thread* thread, LiveBio& bio) {
  const Work* work = thread != nullptr ? thread->owning_work() : nullptr;
  if (const auto* flush = work != nullptr ? work->as<work::F2fsMergedFlush>() : nullptr) {
    bio.channels.push_back(WaitChannel::merged_flush(flush->device));
  }
}

}  // namespace iopro::link
