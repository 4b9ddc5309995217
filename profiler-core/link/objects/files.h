// The kernel's inodes, as files of the catalog. A file outlives its inode's stay in memory, and
// is never mixed up with a later one of the same number.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/objects/devices.h"
#include "profiler-core/link/objects/paths.h"
#include "profiler-core/link/objects/renames.h"

namespace iopro::link {

struct Inode {
  FileId file{};
  std::uint8_t block_bits = 0;
  // Below this offset it may hold dirty data that the log did not see being written.
  Bytes unseen_dirt = 0;
};

class Files {
 public:
  Files(Context& context, Devices& devices, Paths& paths, Renames& renames)
      : context_(context), devices_(devices), paths_(paths), renames_(renames) {}

  void announce(const Event& event);
  void forget(Key inode, bool deleted);
  void gap(bool announced_again);

  void prefetch(Key inode) const { inodes_.prefetch(inode); }
  // Null if it was never announced. Valid until the next call.
  Inode* find(Key inode);
  // The file with its latest path.
  Target target(Key inode);
  Target target(const iopro_subject& subject, Place root);

  // Making a file changes metadata before there is an inode. Those bytes go to a file that is
  // reserved first, and bound to its inode later.
  FileId reserve(PathId path);
  void bind(Key inode, FileId reserved);

  void written(FileId file, Bytes up_to);

 private:
  struct Announcement {
    iopro_inode facts;
    std::uint8_t flags;
  };
  struct Identity {
    FileId file;
    std::uint32_t generation;
  };

  Inode* adopt(Key inode, FileId reserved, bool needs_path);

  Context& context_;
  Devices& devices_;
  Paths& paths_;
  Renames& renames_;
  absl::flat_hash_map<Key, Announcement> unused_;
  absl::flat_hash_map<Key, Inode> inodes_;
  absl::flat_hash_map<std::pair<DeviceId, std::uint64_t>, Identity> by_number_;
};

}  // namespace iopro::link
