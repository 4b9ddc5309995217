#include "profiler-core/sources/bpf/convert/objects.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <climits>
#include <ranges>

namespace iopro::bpf {
namespace {

// More than the programs follow. It ends a loop among objects that were described at different
// times.
constexpr std::size_t kDeepestPath = 4096;

FileSystem file_system_of(std::string_view name, bool raw_device) {
  if (raw_device) return FileSystem::raw_device;
  if (name == "ext4" || name == "ext3" || name == "ext2") return FileSystem::ext4;
  if (name == "xfs") return FileSystem::xfs;
  return name == "overlay" || name.starts_with("fuse") ? FileSystem::stacked : FileSystem::other;
}

}  // namespace

// A name that has changed gets a new ID, since its address may be another dentry's by now.
void Objects::describe_name(const raw_name& record) {
  const std::string_view text = record.parent == 0 ? "" : text_of(record.text);
  Name& name = names_[record.address];
  if (name.id == 0 || name.parent != record.parent || name.text != text) {
    retire(name);
    name = {.parent = record.parent, .text = std::string(text), .id = new_id()};
  }
  name.described = static_cast<Nanos>(record.head.time);
}

void Objects::retire(const Name& name) {
  if (name.announced == 0) return;
  ++changes_;
  log_.put(IOPRO_EV_GONE, IOPRO_GONE_NAME, iopro_id{name.id});
}

void Objects::keep_path(Address name, Nanos until) {
  for (auto at = names_.find(name); at != names_.end() && at->second.described < until;
       at = names_.find(at->second.parent)) {
    at->second.described = until;
  }
}

void Objects::forget_names_described_before(Nanos time) {
  // Writeback names no mount, so the linker needs the idle ones too.
  for (const auto& [address, mount] : mounts_) {
    keep_path(mount.facts.root, time);
    keep_path(mount.facts.mountpoint, time);
  }
  absl::erase_if(cgroups_, [&](const auto& entry) { return entry.second.described < time; });
  absl::erase_if(names_, [&](const auto& entry) {
    if (entry.second.described >= time) return false;
    retire(entry.second);
    log_.flush_if_full();
    return true;
  });
}

void Objects::forget_inodes_idle_since(Nanos time, std::vector<std::uint32_t> kept) {
  std::ranges::sort(kept);
  inodes_.erase_if([&](const Inode& inode) {
    // The end of a long call may have announced it, with no description.
    return inode.described < time && inode.announced != log_.epoch() &&
           !std::ranges::binary_search(kept, std::uint32_t{inode.facts.id});
  });
}

std::uint32_t Objects::name_id(Address address) {
  absl::InlinedVector<Name*, 16> unchecked;
  std::uint32_t parent_id = 0;
  while (address != 0) {
    const auto found = names_.find(address);
    if (found == names_.end() || unchecked.size() == kDeepestPath) return 0;
    Name& name = found->second;
    if (name.checked == version()) {
      parent_id = name.id;
      break;
    }
    unchecked.push_back(&name);
    address = name.parent;
  }
  for (Name* name : std::views::reverse(unchecked)) {
    if (name->announced != log_.epoch() || name->announced_parent != parent_id) {
      log_.put(IOPRO_EV_NAME, 0, iopro_name{.id = name->id, .parent = parent_id}, name->text);
      name->announced = log_.epoch();
      name->announced_parent = parent_id;
    }
    name->checked = version();
    parent_id = name->id;
  }
  return parent_id;
}

void Objects::describe(const raw_mount& record) {
  Mount& mount = mounts_[record.address];
  if (mount.told.id == 0) mount.told.id = new_id();
  mount.facts = record;
  ++changes_;
}

std::uint32_t Objects::mount_id(Address address) {
  absl::InlinedVector<Mount*, 8> unchecked;
  std::uint32_t parent_id = 0;
  while (address != 0) {
    const auto found = mounts_.find(address);
    if (found == mounts_.end() || unchecked.size() == kDeepestPath) return 0;
    Mount& mount = found->second;
    // The kernel's private mounts, such as an overlay's layers, lead to no one's root.
    if (mount.facts.head.arg != 0) return 0;
    if (mount.checked == version()) {
      parent_id = mount.told.id;
      break;
    }
    unchecked.push_back(&mount);
    address = mount.facts.parent;
  }
  for (Mount* mount : std::views::reverse(unchecked)) {
    const iopro_mount now{mount->told.id, parent_id,
                          parent_id == 0 ? 0 : name_id(mount->facts.mountpoint),
                          name_id(mount->facts.root)};
    if (mount->announced != log_.epoch() ||
        !std::ranges::equal(bytes_of(now), bytes_of(mount->told))) {
      log_.put(IOPRO_EV_MOUNT, 0, now);
      mount->told = now;
      mount->announced = log_.epoch();
    }
    mount->checked = version();
    parent_id = now.id;
  }
  return parent_id;
}

void Objects::describe(const raw_inode& record) {
  Inode& inode = inodes_[record.address];
  iopro_inode& facts = inode.facts;
  if (facts.id == 0 || facts.device != record.device || facts.number != record.number ||
      facts.generation != record.generation || inode.subvolume != record.subvolume) {
    if (inode.announced != 0) log_.put(IOPRO_EV_GONE, IOPRO_GONE_INODE, iopro_id{facts.id});
    inode = {.facts = {new_id(), record.device, record.number, 0, record.generation}};
  }
  inode.described = static_cast<Nanos>(record.head.time);
  inode.subvolume = record.subvolume;
  facts.size = record.size;
  facts.mode = record.mode;
  facts.block_bits = record.block_bits;
  std::ranges::copy(record.fs, facts.fs);
  inode.is_dax = record.is_dax != 0;
  if (record.name != 0) inode.name = record.name;
  inode.flags |= record.head.arg;
  if (inode.announced == 0 && record.head.arg == IOPRO_INODE_DIRTY)
    inode.dirtied_by = record.cgroup;
  inode.file_system = file_system_of(text_of(record.fs), (inode.flags & IOPRO_INODE_RAW) != 0);
}

std::uint32_t Objects::inode_id(Address address) {
  Inode* inode = find_inode(address);
  if (inode == nullptr) return 0;
  if (std::exchange(inode->announced, log_.epoch()) != log_.epoch()) {
    iopro_inode facts = inode->facts;
    announce_device(facts.device);
    facts.name = name_id(inode->name);
    if (inode->file_system == FileSystem::raw_device) facts.number = 0;
    log_.put(IOPRO_EV_INODE, inode->flags, facts);
    if (inode->subvolume != 0)
      log_.put_extended(IOPRO_EV_SUBVOLUME, 0, iopro_subvolume{facts.id, inode->subvolume});
    if (const std::uint64_t cgroup = std::exchange(inode->dirtied_by, 0)) {
      if (const std::string path = options_.cgroup_path(cgroup); path.size() > 1) {
        log_.put(IOPRO_EV_CGROUP, 0, iopro_cgroup{.id = cgroup}, path);
        log_.put_extended(IOPRO_EV_DIRTIED_BY, 0, iopro_dirtied_by{facts.id, cgroup});
      }
    }
  }
  return inode->facts.id;
}

void Objects::forget_inode(Address address, std::uint32_t id, bool deleted) {
  const Inode* inode = find_inode(address);
  if (inode == nullptr || inode->facts.id != id) return;
  if (inode->announced != 0) {
    inode_id(address);
    log_.put(IOPRO_EV_GONE, deleted ? IOPRO_GONE_DELETED_INODE : IOPRO_GONE_INODE, iopro_id{id});
  }
  inodes_.erase(address);
}

iopro_subject Objects::subject(const raw_subject& subject) {
  KnownPath& path = last_path_;
  // What had no ID may have been described since, which changes no version.
  if (path.mount != subject.mount || path.name != subject.name || path.version != version() ||
      path.mount_id == 0) {
    const std::uint32_t name = name_id(subject.name);
    path = {subject.mount, subject.name, version(), name == 0 ? 0 : mount_id(subject.mount), name};
  }
  if (Inode* inode = path.name_id != 0 ? find_inode(subject.inode) : nullptr) {
    inode->name = subject.name;
  }
  return {path.mount_id, path.name_id, inode_id(subject.inode)};
}

void Objects::describe_cgroup(const raw_name& record) {
  cgroups_[record.address] = {record.parent, std::string(text_of(record.text)),
                              static_cast<Nanos>(record.head.time)};
}

void Objects::announce_cgroup(std::uint64_t id) {
  auto level = cgroups_.find(id);
  if (level == cgroups_.end() ||
      std::exchange(level->second.announced, log_.epoch()) == log_.epoch()) {
    return;
  }
  std::string path;
  for (; level->second.parent != 0; level = cgroups_.find(level->second.parent)) {
    path.insert(0, '/' + level->second.name);
    if (path.size() >= PATH_MAX || !cgroups_.contains(level->second.parent)) return;
  }
  log_.put(IOPRO_EV_CGROUP, 0, iopro_cgroup{.id = id}, path.empty() ? "/" : path);
}

void Objects::describe(const raw_device& record) {
  add_device({record.device, record.disk, record.start_sector, record.sectors,
              std::string(text_of(record.name)), (record.head.arg & IOPRO_DEVICE_REQUESTS) != 0});
}

void Objects::describe_pool(const raw_name& record) {
  const auto number = static_cast<DeviceNumber>(record.address);
  const std::string name = "btrfs-" + std::string(text_of(record.text));
  if (Device& pool = devices_[number]; pool.description.name != name) {
    pool = {{.number = number, .disk = number, .name = name}, {.stacked = true, .is_pool = true}};
  }
  add_member(number, record.parent);
}

void Objects::add_member(DeviceNumber pool, DeviceNumber member) {
  Device* const found = devices_.find(pool);
  const Device* device = find_device(member);
  if (found == nullptr || device == nullptr) return;
  std::vector<DeviceDescription>& members = found->facts.lower;
  if (std::ranges::find(members, member, &DeviceDescription::number) != members.end()) return;
  members.push_back(device->description);
  if (std::exchange(found->announced, 0) != 0) announce_device(pool);
}

void Objects::add_device(const DeviceDescription& description) {
  if (description.number == 0) return;
  Device& device = devices_[description.number] = {description};
  if (description.disk != description.number) return;
  device.facts = options_.disk_facts(description.name);
  for (const DeviceDescription& lower : device.facts.lower) {
    if (!devices_.contains(lower.number)) add_device(lower);
  }
}

DeviceNumber Objects::announce_device(DeviceNumber number) {
  Device* const found = devices_.find(number);
  if (found == nullptr) return number;
  Device& device = *found;
  if (std::exchange(device.announced, log_.epoch()) == log_.epoch()) return number;

  const DeviceDescription& its = device.description;
  const Device* disk = find_device(announce_device(its.disk));
  const unsigned flags = (its.has_requests ? IOPRO_DEVICE_REQUESTS : 0) |
                         (disk != nullptr && disk->facts.stacked ? IOPRO_DEVICE_STACKED : 0) |
                         (device.facts.is_pool ? IOPRO_DEVICE_POOL : 0);
  log_.put(IOPRO_EV_DEVICE, flags,
           iopro_device{0, its.number, its.disk, its.start_sector, its.sectors}, its.name);
  const std::vector<DeviceDescription>& lower = device.facts.lower;
  for (auto at = lower.begin(); at != lower.end(); ++at) {
    // A disk is listed before its partition only so that it is known.
    if (at + 1 != lower.end() && at[1].disk == at->number && at[1].number != at->number) continue;
    log_.put(IOPRO_EV_DEVICE_UNDER, 0, iopro_pair{number, announce_device(at->number)});
  }
  return number;
}

}  // namespace iopro::bpf
