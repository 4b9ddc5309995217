#include "profiler-core/link/objects/files.h"

#include <cstring>

namespace iopro::link {

void Files::announce(const Event& event) {
  const auto inode = event.as<iopro_inode>();
  const InodeKey key{inode.id};
  // Each epoch of the recorder announces everything again, which tells nothing new.
  if (const auto known = inodes_.find(key); known != inodes_.end()) {
    known->second.is_stale = false;
  } else {
    unused_.try_emplace(key, Announcement{inode, event.arg}).first->second.is_stale = false;
  }
}

void Files::set_dirtier(InodeKey inode, ActorId cgroup) {
  if (const auto found = unused_.find(inode); found != unused_.end()) {
    found->second.dirtied_by = cgroup;
  }
}

void Files::set_subvolume(InodeKey inode, std::uint64_t subvolume) {
  if (const auto found = unused_.find(inode); found != unused_.end()) {
    found->second.subvolume = subvolume;
  }
}

Inode* Files::add_to_catalog(InodeKey inode, FileId reserved, bool needs_path) {
  const auto entry = unused_.extract(inode);
  if (entry.empty()) {
    ++context_.counters.unannounced_objects;
    return nullptr;
  }
  const auto& [announced, flags, is_stale, dirtied_by, subvolume] = entry.mapped();
  Catalog& catalog = context_.catalog;
  const DeviceId device = devices_[DeviceKey{announced.device}];
  const bool raw_device = (flags & IOPRO_INODE_RAW) != 0;
  const std::uint64_t number = raw_device ? 0 : announced.number;

  Identity& identity = by_number_[{device, subvolume, number}];
  if (reserved != FileId::none) {
    identity = {reserved, announced.generation};
  } else if (identity.file == FileId::none || identity.generation != announced.generation) {
    identity = {catalog.files.add({}), announced.generation};
  }
  File& file = catalog.files[identity.file];
  file.device = device;
  file.fs = catalog.texts.intern({announced.fs, strnlen(announced.fs, sizeof announced.fs)});
  file.subvolume = subvolume;
  file.inode = number;
  file.size = bounded(announced.size);
  file.mode = announced.mode;
  file.dirtied_by = dirtied_by;
  if (raw_device) {
    file.path = catalog.paths.intern("/dev/" + catalog.devices[device].name);
  } else if (needs_path && announced.name != 0) {
    renames_.seen({identity.file, paths_.resolve({.name = NameKey{announced.name}}, {})});
  }
  const bool dirty = (flags & IOPRO_INODE_DIRTY) != 0;
  return &(
      inodes_[inode] = {
          .file = identity.file,
          .block_bits = static_cast<std::uint8_t>(std::clamp<int>(announced.block_bits, 9, 24)),
          .is_stale = is_stale,
          .unseen_dirty_end = dirty ? Range{0, file.size}.widened(context_.page_size).to : 0});
}

Inode* Files::find(InodeKey inode) {
  if (inode == InodeKey::none) return nullptr;
  const auto found = inodes_.find(inode);
  return found != inodes_.end() ? &found->second : add_to_catalog(inode, FileId::none, true);
}

bool Files::is_nameless_and_idle(InodeKey inode) const {
  const auto found = unused_.find(inode);
  return found != unused_.end() && (found->second.flags & IOPRO_INODE_DIRTY) == 0 &&
         found->second.inode.name != 0 && !paths_.has_name(NameKey{found->second.inode.name});
}

Target Files::target(InodeKey inode) {
  const Inode* found = find(inode);
  if (found == nullptr) return {};
  return {found->file, context_.catalog.files[found->file].path};
}

Target Files::swap_area(InodeKey inode) {
  if (const auto found = unused_.find(inode); found != unused_.end()) {
    paths_.use_mount_of(NameKey{found->second.inode.name});
  }
  return target(inode);
}

Target Files::target(const FileKey& key, MountedName root) {
  if (key.name == NameKey::none) return target(key.inode);
  Target result{.path = paths_.resolve({key.mount, key.name}, root)};
  if (key.inode == InodeKey::none) return result;
  const auto known = inodes_.find(key.inode);
  const Inode* inode =
      known != inodes_.end() ? &known->second : add_to_catalog(key.inode, FileId::none, false);
  if (inode == nullptr) return result;
  result.file = inode->file;
  if (result.path == PathId::none) return result;
  renames_.seen(result);
  if (key.mount != MountKey::none && paths_.mount_root() != TextId::none) {
    context_.catalog.mount_roots[result] = paths_.mount_root();
  }
  return result;
}

FileId Files::reserve(PathId path) {
  const FileId file = context_.catalog.files.add({});
  renames_.seen({file, path});
  return file;
}

void Files::bind(InodeKey inode, FileId reserved) {
  if (reserved == FileId::none || inode == InodeKey::none) return;
  if (const auto known = inodes_.find(inode); known != inodes_.end()) {
    context_.catalog.files[reserved] = context_.catalog.files[known->second.file];
  } else {
    add_to_catalog(inode, reserved, false);
  }
}

void Files::extend(FileId file, Bytes end) {
  if (file == FileId::none) return;
  Bytes& size = context_.catalog.files[file].size;
  size = std::max(size, end);
}

void Files::stack(FileId upper, Target lower, bool is_write) {
  context_.catalog.files[upper].lower = lower.file;
  if (is_write) renames_.written_through(upper, lower);
}

void Files::forget(InodeKey inode, bool deleted) {
  if (has_dropped_stale_ && !inodes_.contains(inode) && !unused_.contains(inode)) return;
  if (const Inode* found = deleted ? find(inode) : nullptr) {
    File& file = context_.catalog.files[found->file];
    file.deleted = true;
    // The number may have gone to a new file already.
    const auto identity = by_number_.find({file.device, file.subvolume, file.inode});
    if (identity != by_number_.end() && identity->second.file == found->file) {
      by_number_.erase(identity);
    }
  }
  unused_.erase(inode);
  inodes_.erase(inode);
}

void Files::gap(bool announced_again) {
  unused_.clear();
  if (announced_again) inodes_.clear();
  for (auto& [key, inode] : inodes_) inode.unseen_dirty_end = kMaxOffset;
}

void Files::mark_stale() {
  for (auto& [key, inode] : inodes_) inode.is_stale = true;
  for (auto& [key, announced] : unused_) announced.is_stale = true;
}

void Files::keep(IdsInUse& ids) const {
  for (const auto& [key, inode] : inodes_) {
    if (keeps_stale_ || !inode.is_stale) ids.keep(inode.file);
  }
  for (const auto& [key, announced] : unused_) ids.keep(announced.dirtied_by);
}

void Files::forget_unused(const IdsInUse& ids) {
  if (!std::exchange(keeps_stale_, true)) {
    // A stale inode stays if anything else needs its file, such as dirty data or a call under way.
    absl::erase_if(inodes_, [&](const auto& entry) { return !ids.has(entry.second.file); });
    absl::erase_if(unused_, [](const auto& entry) { return entry.second.is_stale; });
    has_dropped_stale_ = true;
  }
  absl::erase_if(by_number_, [&](const auto& entry) { return !ids.has(entry.second.file); });
}

}  // namespace iopro::link
