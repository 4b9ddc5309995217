#include "profiler-core/sources/bpf/features.h"

#include <absl/strings/str_split.h>
#include <seccomp.h>

#include <array>
#include <string>

namespace iopro::bpf {
namespace {

constexpr std::uint32_t kVfs = 1U << IOPRO_LAYER_VFS;
constexpr std::uint32_t kFs = 1U << IOPRO_LAYER_FS;
constexpr std::uint32_t kCache = 1U << IOPRO_LAYER_CACHE;
constexpr std::uint32_t kJournal = 1U << IOPRO_LAYER_JOURNAL;
constexpr std::uint32_t kBlock = 1U << IOPRO_LAYER_BLOCK;
constexpr std::uint32_t kDriver = 1U << IOPRO_LAYER_DRIVER;
constexpr std::uint32_t kCalls = 1U << IOPRO_LAYER_SYSCALL | kVfs | kFs | kCache;
constexpr std::uint32_t kAll = ~0U;

// A feature comes after the one that it needs.
constexpr auto kFeatures = std::to_array<Feature>({
    {"threads", "the end of a thread", kAll},
    {"io", "read and write calls, and marks", kAll},
    {"paths", "opening and renaming files", kAll},
    {"vectors", "readv and writev", kCalls},
    {"stacking", "files beneath an overlay", kCalls},
    {"copies", "sendfile, splice and copy_file_range", kCalls},
    {"exec", "execve", kCalls},
    {"advice", "readahead and fadvise", kCalls},
    {"syncs", "sync calls", kCalls},
    {"sizes", "truncate and fallocate", kCalls},
    {"attributes", "chmod, chown and utimes", kCalls},
    {"ioctl", "ioctl on block devices", kCalls},
    {"walks", "calls that take a path", kCalls},
    {"open", "open and close", kCalls, "", "walks", "open openat openat2 creat"},
    {"stat", "stat and getdents", kCalls, "", "walks",
     "stat lstat newfstatat statx stat64 lstat64 fstatat64"},
    {"names", "calls that make, rename or remove a name", kCalls, "", "walks",
     "unlink unlinkat rmdir mkdir mkdirat mknod mknodat symlink symlinkat link linkat rename "
     "renameat renameat2"},
    {"aio", "AIO", kCalls},
    {"aio-fsync", "AIO's fsync", kCalls, "", "aio"},
    {"io_uring", "io_uring", kCalls},
    {"direct-work", "the end of asynchronous direct writes", kCalls},
    {"faults", "page faults", kCalls},
    {"dirty", "writes into the page cache", kCache | kFs},
    {"fills", "readahead into the page cache", kCache},
    {"refaults", "pages that are read again", kCache},
    {"writeback", "writeback", kFs | kJournal},
    {"waits", "waits for pages, buffers and the block layer", kCache | kBlock},
    // It is no module, but like one it goes unmentioned where the kernel lacks it.
    {"iocost", "waits for iocost", kBlock, "blk_iocost", "waits"},
    {"locks", "waits for an inode's lock", kVfs},
    {"block", "bios and requests", kBlock | kDriver},
    {"zeroing", "zeroing by the block layer", kBlock},
    {"loop", "buffered reads by loop devices", kBlock},
    {"dm", "device mapper's flushes and dm-crypt's writes", kBlock, "dm_mod"},
    {"dm-raid", "the owners of LVM's RAID", kBlock, "dm_raid"},
    {"dm-buffers", "the metadata of thin pools", kBlock, "dm_bufio"},
    {"dm-copies", "device mapper's copies and zeroing", kBlock, "dm_mod", "dm-buffers"},
    {"dm-thin", "the owners of a thin pool's own I/O", kBlock, "dm_thin_pool"},
    {"dm-snapshot", "the owners of a snapshot's I/O", kBlock, "dm_snapshot"},
    {"md", "md's superblocks and bitmaps", kBlock, "md_mod"},
    {"raid1", "the resync of RAID 1", kBlock, "raid1"},
    {"raid10", "the resync of RAID 10", kBlock, "raid10"},
    {"raid456", "the stripes of RAID 4, 5 and 6", kBlock, "raid456"},
    {"nvme", "NVMe commands", kDriver, "nvme_core"},
    {"scsi", "SCSI commands", kDriver, "scsi_mod"},
    {"btrfs", "the owners of Btrfs's bytes", kCache, "btrfs"},
    {"btrfs-bios", "what Btrfs's bios hold", kBlock, "btrfs"},
    {"btrfs-trees", "Btrfs's trees and commits", kJournal, "btrfs"},
    {"btrfs-waits", "waits for Btrfs's commits and trees", kJournal, "btrfs", "btrfs-trees"},
    {"btrfs-upkeep", "Btrfs's ioctl calls and upkeep", kJournal, "btrfs"},
    {"ext4", "ext4's metadata and journal", kJournal, "ext4", "writeback"},
    {"ext4-labels", "the kinds of ext4's blocks", kJournal, "ext4"},
    {"ext4-waits", "waits for ext4's journal", kJournal, "ext4", "ext4"},
    {"ext4-fast", "ext4's fast commits", kJournal, "ext4", "ext4"},
    {"ext4-own", "ext4's own zeroing and discards", kJournal, "ext4"},
    {"xfs", "XFS's metadata and log", kJournal, "xfs"},
    {"xfs-waits", "waits for XFS's buffers and log space", kJournal, "xfs"},
});

}  // namespace

std::span<const Feature> features() { return kFeatures; }

std::vector<std::string_view> hooked_modules() {
  std::vector<std::string_view> modules{"jbd2"};
  for (const Feature& feature : kFeatures) {
    if (!feature.module.empty()) modules.push_back(feature.module);
  }
  return modules;
}

void append_path_calls(const Feature& feature, std::span<const std::uint32_t, 2> architectures,
                       std::vector<std::uint32_t>& to) {
  const std::vector<std::string> names =
      absl::StrSplit(std::string(feature.path_calls), ' ', absl::SkipEmpty());
  for (const std::string& name : names) {
    for (const std::uint32_t compat : {0, 1}) {
      const int number = seccomp_syscall_resolve_name_arch(architectures[compat], name.c_str());
      if (number >= 0) to.push_back(number + compat * IOPRO_CALL_COMPAT);
    }
  }
}

}  // namespace iopro::bpf
