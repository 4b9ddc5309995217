// All that the linker knows about file systems, behind one class. It owns the commit tracker and
// the tables of dirty metadata, and passes each event to the policy that it is meant for.
#pragma once

#include <array>

#include "profiler-core/link/fs/btrfs.h"
#include "profiler-core/link/fs/f2fs.h"
#include "profiler-core/link/fs/fuse.h"
#include "profiler-core/link/fs/item_policy.h"
#include "profiler-core/link/fs/jbd2.h"
#include "profiler-core/link/fs/xfs.h"

namespace iopro::link {

class FileSystems {
 public:
  FileSystems(Context& context, Devices& devices, Files& files, WaitQueues& wait_queues,
              Attribution& attribution)
      : context_(context),
        devices_(devices),
        attribution_(attribution),
        commits_(context, devices, wait_queues),
        fuse_(context, files, wait_queues, attribution) {}

  Jbd2& jbd2() { return jbd2_; }
  Fuse& fuse() { return fuse_; }

  // Returns false if the work is not of a kind that any file system knows.
  bool begin_work(Thread& thread, Work& work);
  void end_work(const Work& work);
  void begin_wait(Thread& thread, const WaitEvent& wait, Waiter& waiter);
  // Must be called at the end of every wait, of whatever kind.
  void end_wait(const Thread& thread, const Waiter& waiter);

  void handle_item(Thread& thread, const ItemEvent& event);
  void add_item_part(Thread& thread, const ItemPart& part, LiveBio& bio);
  // Called when a bio with metadata parts is submitted, which tells their sectors on `device`.
  [[gnu::noinline]] void charge_metadata_parts(Thread* thread, DeviceKey device, LiveBio& bio);
  // Called for every new bio, once its declared parts have their slices.
  void bio_submitted(const Thread* thread, LiveBio& bio) {
    if (bio.commit != CommitId::none || (thread != nullptr && !thread->works.empty()))
      tie_to_commit(thread, bio);
  }

  void forget_block(const BlockChangeEvent& event) { blocks_.forget(event); }
  void forget_inode(InodeKey inode) { items_.forget_inode(inode); }
  // How many blocks and items have been changed, and not yet written in place.
  std::int64_t dirty_metadata() const { return blocks_.dirty_count() + items_.dirty_count(); }
  void clear();
  void keep(IdsInUse& ids);
  void list_inodes(std::vector<std::uint32_t>& keys) const { items_.list_inodes(keys); }

 private:
  // Offers an event to each policy in turn, and returns whether one handled it.
  template <typename Method, typename... Arguments>
  bool offer(Method method, Arguments&... arguments) {
    return std::ranges::any_of(
        policies_, [&](FileSystemPolicy* policy) { return (policy->*method)(arguments...); });
  }
  [[gnu::noinline]] void tie_to_commit(const Thread* thread, LiveBio& bio);

  Context& context_;
  Devices& devices_;
  Attribution& attribution_;
  Commits commits_;
  MetadataBlocks blocks_{context_};
  Items items_{context_};
  Fuse fuse_;

  Btrfs btrfs_{context_, devices_, attribution_, commits_, items_};
  Jbd2 jbd2_{context_, attribution_, commits_, blocks_};
  Xfs xfs_{context_, attribution_, commits_};
  F2fs f2fs_{context_, attribution_, commits_, items_};
  ItemPolicy item_policy_{attribution_, commits_, items_};
  // Btrfs has the same kinds of wait as jbd2 and XFS, and takes those on its own devices first.
  std::array<FileSystemPolicy*, 5> policies_{&btrfs_, &jbd2_, &xfs_, &f2fs_, &item_policy_};
};

}  // namespace iopro::link
