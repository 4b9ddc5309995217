// Keeps what the programs have said of names, mounts, inodes, devices and cgroups. Gives them IDs
// in place of their addresses, and announces each in the log when it is first used in an epoch.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>

#include "profiler-core/sources/bpf/convert/encoder.h"
#include "profiler-core/sources/bpf/convert/slot_map.h"

namespace iopro::bpf {

enum class FileSystem : std::uint8_t { other, ext4, xfs, stacked, raw_device };

struct Inode {
  iopro_inode facts{};
  Address name = 0;
  std::uint64_t subvolume = 0;
  std::uint64_t dirtied_by = 0;  // a cgroup, until that has been logged
  std::uint8_t flags = 0;        // iopro_inode_flags
  FileSystem file_system = FileSystem::other;
  bool is_dax = false;
  std::uint32_t announced = 0;  // the epoch
  Nanos described = 0;

  std::uint64_t block_size() const { return std::uint64_t{1} << (facts.block_bits & 31); }
};

struct Device {
  DeviceDescription description;
  DiskFacts facts;
  std::uint32_t announced = 0;
};

class Objects {
 public:
  Objects(Encoder& log, const ConverterOptions& options) : log_(log), options_(options) {}

  void describe_name(const raw_name& record);
  void describe_cgroup(const raw_name& record);
  void describe(const raw_mount& record);
  void describe(const raw_inode& record);
  void describe(const raw_device& record);
  void describe_pool(const raw_name& record);
  // A pool's members show as it sends them I/O.
  void add_member(DeviceNumber pool, DeviceNumber member);

  // These give 0 for an object that has not been described.
  std::uint32_t name_id(Address address);
  std::uint32_t mount_id(Address address);
  std::uint32_t inode_id(Address address);
  iopro_subject subject(const raw_subject& subject);
  void announce_cgroup(std::uint64_t id);
  // Returns `number`.
  DeviceNumber announce_device(DeviceNumber number);

  Inode* find_inode(Address address) { return inodes_.find(address); }
  const Device* find_device(DeviceNumber number) const { return devices_.find(number); }
  // The kernel has freed it. `id` tells it from a later inode at the same address.
  void forget_inode(Address address, std::uint32_t id, bool deleted);

  // No hook tells when a name or a cgroup is freed. To bound their number, the recorder has those
  // that are in use described again, and then drops the rest.
  std::size_t name_count() const { return names_.size() + cgroups_.size(); }
  void forget_names_described_before(Nanos time);
  // The same for inodes, which the kernel may cache for good. One that is used again gets a new ID,
  // so those for which the log's reader still has unwritten changes must be `kept`.
  void forget_inodes_idle_since(Nanos time, std::vector<std::uint32_t> kept);

 private:
  struct Name {
    Address parent = 0;
    std::string text;
    Nanos described = 0;
    std::uint32_t id = 0;
    std::uint32_t announced = 0;
    std::uint32_t announced_parent = 0;
    std::uint64_t checked = 0;  // the version() at which it and all above it were announced
  };
  struct Mount {
    raw_mount facts{};
    iopro_mount told{};
    std::uint32_t announced = 0;
    std::uint64_t checked = 0;
  };
  struct Cgroup {
    std::uint64_t parent = 0;
    std::string name;
    Nanos described = 0;
    std::uint32_t announced = 0;
  };

  // The last mount and name that subject() found IDs for, which hold until version() changes.
  struct KnownPath {
    Address mount = 0;
    Address name = 0;
    std::uint64_t version = 0;
    std::uint32_t mount_id = 0;
    std::uint32_t name_id = 0;
  };

  std::uint32_t new_id() { return ++last_id_ == 0 ? ++last_id_ : last_id_; }
  std::uint64_t version() const { return std::uint64_t{log_.epoch()} << 32 | changes_; }
  void retire(const Name& name);
  void keep_path(Address name, Nanos until);
  void add_device(const DeviceDescription& description);

  Encoder& log_;
  const ConverterOptions& options_;
  absl::flat_hash_map<Address, Name> names_;
  absl::flat_hash_map<Address, Mount> mounts_;
  SlotMap<Address, Inode> inodes_;
  SlotMap<DeviceNumber, Device> devices_;
  absl::flat_hash_map<std::uint64_t, Cgroup> cgroups_;
  KnownPath last_path_;
  std::uint32_t last_id_ = 0;
  std::uint32_t changes_ = 0;  // of names and mounts that were known
};

template <std::size_t kSize>
std::string_view text_of(const char (&field)[kSize]) {
  return {field, ::strnlen(field, kSize)};
}

}  // namespace iopro::bpf
