// Remembers who changed each item that has yet to be written. An item is a piece of metadata that
// the file system names by a number of its own, such as an f2fs node or an XFS buffer.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/link/charges/owner_set.h"

namespace iopro::link {

class Items {
 public:
  struct Item {
    OwnerSet owners;
    Sequence commit{};   // of its last change
    bool dirty = false;  // if not, its owners were only noted, and it may never be written
  };

  explicit Items(Context& context) : context_(context) {}

  Item& find_or_add(const ItemKey& key) { return groups_[group_of(key)][key.number]; }
  Item* find(const ItemKey& key);
  // Returns who changed the item. If the log does not show that, it is one charge with no owner.
  std::vector<Charge> owners(const ItemKey& key);
  // The same, and forgets the item.
  std::vector<Charge> take_owners(const ItemKey& key);

  void forget(const ItemKey& key);
  // Forgets the device's items that have no inode, and were last changed in or before that commit.
  void forget_up_to(DeviceKey device, Sequence commit);
  void forget_inode(InodeKey inode) { groups_.erase({inode, DeviceKey::none}); }
  std::int64_t dirty_count() const;
  void clear() { groups_.clear(); }
  void keep(IdsInUse& ids) const;
  void list_inodes(std::vector<std::uint32_t>& keys) const {
    for (const auto& [group, items] : groups_) keys.push_back(raw(group.first));
  }

 private:
  // The items of one inode, or else those of one device that have no inode.
  using Group = std::pair<InodeKey, DeviceKey>;

  static Group group_of(const ItemKey& key) {
    return {key.inode, key.inode != InodeKey::none ? DeviceKey::none : key.device};
  }

  Context& context_;
  absl::flat_hash_map<Group, absl::flat_hash_map<std::uint64_t, Item>> groups_;
};

}  // namespace iopro::link
