// Who changed each node, page or buffer that f2fs or XFS has yet to write.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <linux/iopro.h>

#include "profiler-core/link/charges/slices.h"

namespace iopro::link {

class Items {
 public:
  explicit Items(Context& context) : context_(context) {}

  // An item that is merely noted may never be written.
  enum class Change : std::uint8_t { noted, to_be_written };
  void change(const iopro_item& item, const Owners& owners, Change change);
  bool has(const iopro_item& item) { return find(item) != nullptr; }
  // Neither is ever empty: an item that the log did not see changed is older than the log.
  std::vector<Charge> changers(const iopro_item& item);
  std::vector<Charge> take(const iopro_item& item);
  // Appends the item's shares, and forgets it.
  void write(const iopro_item& item, const Ground& ground, Bytes size, Pieces& to);

  // The item's changers wait for the device's next merged flush.
  void queue_flush(const iopro_item& item);
  std::vector<Charge> take_flush(Key device);

  void forget(const iopro_item& item);
  void forget_inode(Key inode) { groups_.erase({inode, 0}); }
  // How many changed items have yet to be written.
  std::int64_t owed() const;
  void clear();

 private:
  // An inode, or else a device.
  using Group = std::pair<Key, Key>;

  struct Item {
    Sharers changers;
    bool owed = false;
  };

  static Group group_of(const iopro_item& item);
  Sharers* find(const iopro_item& item);

  Context& context_;
  absl::flat_hash_map<Group, absl::flat_hash_map<std::uint64_t, Item>> groups_;
  absl::flat_hash_map<Key, Sharers> flushes_;
  std::size_t turn_ = 0;
};

}  // namespace iopro::link
