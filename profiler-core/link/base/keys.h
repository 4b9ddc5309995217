// The kernel's IDs, each as a type of its own. A key names something in the log and holds for one
// run, while an ID of the model (FileId, BioId) names a row or an entry of the catalog.
#pragma once

#include <cstdint>
#include <utility>

namespace iopro::link {

enum class Tid : std::uint32_t {};
enum class DeviceKey : std::uint32_t { none };  // major << 20 | minor
enum class InodeKey : std::uint32_t { none };
enum class NameKey : std::uint32_t { none };  // a dentry
enum class MountKey : std::uint32_t { none };
enum class AsyncKey : std::uint32_t { none };  // an AIO or io_uring operation
enum class BioKey : std::uint32_t { none };
enum class CopyKey : std::uint32_t { none };  // a job of dm-kcopyd
enum class RequestKey : std::uint32_t { none };
enum class QueueKey : std::uint32_t { none };  // a driver's submission queue
enum class FuseKey : std::uint32_t { none };   // a FUSE request

// The number of a jbd2 transaction, or of an XFS or f2fs checkpoint. It wraps around.
enum class Sequence : std::uint32_t {};

// How many steps `later` is after `earlier`. It is negative if it is before.
inline std::int32_t steps_between(Sequence earlier, Sequence later) {
  return static_cast<std::int32_t>(static_cast<std::uint32_t>(later) -
                                   static_cast<std::uint32_t>(earlier));
}

// Metadata that a file system changes now and writes later, such as an f2fs node or an XFS buffer.
// It is page `number` of `inode`. Without an inode, the file system chooses what `number` means.
struct ItemKey {
  DeviceKey device{};
  InodeKey inode{};
  std::uint64_t number = 0;
};

// A file as a call reached it. Below the VFS there may be no mount or name, and a file that is
// being created has no inode yet.
struct FileKey {
  MountKey mount{};
  NameKey name{};
  InodeKey inode{};
};

}  // namespace iopro::link
