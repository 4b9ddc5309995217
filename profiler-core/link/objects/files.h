// Keeps the catalog's files, and finds them by the kernel's inodes. A file stays the same when its
// inode is evicted and read again, and differs from a later file that reuses its inode number.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/objects/devices.h"
#include "profiler-core/link/objects/paths.h"
#include "profiler-core/link/objects/renames.h"

namespace iopro::link {

struct Inode {
  FileId file{};
  std::uint8_t block_bits = 0;
  bool is_stale = false;
  // Below this offset, the inode may hold dirty data whose writes are not in the log.
  Bytes unseen_dirty_end = 0;
};

class Files {
 public:
  Files(Context& context, Devices& devices, Paths& paths, Renames& renames)
      : context_(context), devices_(devices), paths_(paths), renames_(renames) {}

  // The inode enters the catalog only when an event first uses it.
  void announce(const Event& event);
  // Called just after announce(), with the cgroup of the pages that are dirty already.
  void set_dirtier(InodeKey inode, ActorId cgroup);
  // Called just after announce(), for a file on Btrfs.
  void set_subvolume(InodeKey inode, std::uint64_t subvolume);
  // Called when the kernel evicts the inode.
  void forget(InodeKey inode, bool deleted);
  // Called at a gap. The kernel announces inodes again after a gap that it knows of, but not after
  // damage to the file.
  void gap(bool announced_again);
  // A file is needed for as long as the kernel has its inode, unless that is stale: see renewal.h.
  void mark_stale();
  void release_stale() { keeps_stale_ = false; }
  void keep(IdsInUse& ids) const;
  void forget_unused(const IdsInUse& ids);
  void list_inodes(std::vector<std::uint32_t>& keys) const {
    for (const auto& [key, inode] : inodes_) keys.push_back(raw(key));
  }
  std::size_t inodes() const { return inodes_.size() + unused_.size(); }

  void prefetch(InodeKey inode) const { inodes_.prefetch(inode); }
  // Returns null if it was never announced. The pointer is valid until the next call.
  Inode* find(InodeKey inode);
  // Whether it is clean, has never been used, and has lost its name, as just before its eviction.
  bool is_nameless_and_idle(InodeKey inode) const;
  // Returns the file with its latest path.
  Target target(InodeKey inode);
  // The same for a swap file. Its mount is announced with it, though no call may ever use that.
  Target swap_area(InodeKey inode);
  // Returns the file with the path that a thread with that `root` reached it by.
  Target target(const FileKey& key, MountedName root);
  // Changes whenever a path that target() returned may be out of date.
  std::uint64_t paths_version() const { return paths_.version(); }

  // Creating a file changes metadata before there is an inode. Those bytes are charged to a file
  // that is reserved first, and bound to its inode later.
  FileId reserve(PathId path);
  void bind(InodeKey inode, FileId reserved);

  // Called after a write that ends at `end`, which may have made the file longer.
  void extend(FileId file, Bytes end);
  // Called when a stacked file system passes an operation on `upper` to the file `lower`.
  void stack(FileId upper, Target lower, bool is_write);

 private:
  struct Announcement {
    iopro_inode inode;
    std::uint8_t flags;
    bool is_stale = false;
    ActorId dirtied_by{};
    std::uint64_t subvolume = 0;
  };
  struct Identity {
    FileId file;
    std::uint32_t generation;
  };

  Inode* add_to_catalog(InodeKey inode, FileId reserved, bool needs_path);

  Context& context_;
  Devices& devices_;
  Paths& paths_;
  Renames& renames_;
  absl::flat_hash_map<InodeKey, Announcement> unused_;  // announced, but not yet in the catalog
  absl::flat_hash_map<InodeKey, Inode> inodes_;
  // By device, subvolume and inode number.
  absl::flat_hash_map<std::tuple<DeviceId, std::uint64_t, std::uint64_t>, Identity> by_number_;
  bool keeps_stale_ = true;  // false from release_stale() to the end of that sweep
  bool has_dropped_stale_ = false;
};

}  // namespace iopro::link
