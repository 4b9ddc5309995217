#include "profiler-core/link/objects/files.h"

#include <cstring>

namespace iopro::link {

void Files::announce(const Event& event) {
  const auto facts = event.as<iopro_inode>();
  // A ring announces everything again as it turns, which tells nothing new.
  if (!inodes_.contains(facts.id)) unused_.try_emplace(facts.id, Announcement{facts, event.arg});
}

Inode* Files::adopt(Key inode, FileId reserved, bool needs_path) {
  const auto announced = unused_.extract(inode);
  if (announced.empty()) {
    ++context_.counters.unannounced_objects;
    return nullptr;
  }
  const auto& [facts, flags] = announced.mapped();
  Catalog& catalog = context_.catalog;
  const DeviceId device = devices_[facts.device];
  const bool raw_device = (flags & IOPRO_INODE_RAW) != 0;
  const std::uint64_t number = raw_device ? 0 : facts.number;

  Identity& identity = by_number_[{device, number}];
  if (reserved != FileId::none) {
    identity = {reserved, facts.generation};
  } else if (identity.file == FileId::none || identity.generation != facts.generation) {
    identity = {catalog.files.add({}), facts.generation};
  }
  File& file = catalog.files[identity.file];
  file.device = device;
  file.fs = catalog.texts.intern({facts.fs, strnlen(facts.fs, sizeof facts.fs)});
  file.inode = number;
  file.size = bounded(facts.size);
  file.mode = facts.mode;
  if (raw_device) {
    file.path = catalog.paths.intern("/dev/" + catalog.devices[device].name);
  } else if (needs_path && facts.name != 0) {
    renames_.seen({identity.file, paths_.resolve({.name = facts.name}, {})});
  }
  const bool dirty = (flags & IOPRO_INODE_DIRTY) != 0;
  return &(inodes_[inode] = {
               .file = identity.file,
               .block_bits = static_cast<std::uint8_t>(std::clamp<int>(facts.block_bits, 9, 24)),
               .unseen_dirt = dirty ? Range{0, file.size}.widened(context_.page_size).to : 0});
}

Inode* Files::find(Key inode) {
  if (inode == 0) return nullptr;
  const auto found = inodes_.find(inode);
  return found != inodes_.end() ? &found->second : adopt(inode, FileId::none, true);
}

Target Files::target(Key inode) {
  const Inode* found = find(inode);
  if (found == nullptr) return {};
  return {found->file, context_.catalog.files[found->file].path};
}

Target Files::target(const iopro_subject& subject, Place root) {
  if (subject.name == 0) return target(subject.inode);
  Target result{.path = paths_.resolve({subject.mount, subject.name}, root)};
  if (subject.inode == 0) return result;
  const auto known = inodes_.find(subject.inode);
  const Inode* inode =
      known != inodes_.end() ? &known->second : adopt(subject.inode, FileId::none, false);
  if (inode == nullptr) return result;
  result.file = inode->file;
  if (result.path == PathId::none) return result;
  renames_.seen(result);
  if (subject.mount != 0 && paths_.mount_root() != TextId::none) {
    context_.catalog.mount_roots[result] = paths_.mount_root();
  }
  return result;
}

FileId Files::reserve(PathId path) {
  const FileId file = context_.catalog.files.add({});
  renames_.seen({file, path});
  return file;
}

void Files::bind(Key inode, FileId reserved) {
  if (reserved == FileId::none || inode == 0) return;
  if (const auto known = inodes_.find(inode); known != inodes_.end()) {
    context_.catalog.files[reserved] = context_.catalog.files[known->second.file];
  } else {
    adopt(inode, reserved, false);
  }
}

void Files::written(FileId file, Bytes up_to) {
  if (file == FileId::none) return;
  Bytes& size = context_.catalog.files[file].size;
  size = std::max(size, up_to);
}

void Files::forget(Key inode, bool deleted) {
  if (const Inode* found = deleted ? find(inode) : nullptr) {
    File& file = context_.catalog.files[found->file];
    file.deleted = true;
    // The number may have gone to a new file already.
    const auto identity = by_number_.find({file.device, file.inode});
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
  for (auto& [key, inode] : inodes_) inode.unseen_dirt = kFarthest;
}

}  // namespace iopro::link
