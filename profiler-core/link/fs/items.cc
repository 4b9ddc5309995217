#include "profiler-core/link/fs/items.h"

namespace iopro::link {

Items::Item* Items::find(const ItemKey& key) {
  const auto group = groups_.find(group_of(key));
  if (group == groups_.end()) return nullptr;
  const auto found = group->second.find(key.number);
  return found == group->second.end() ? nullptr : &found->second;
}

std::vector<Charge> Items::owners(const ItemKey& key) {
  Item* item = find(key);
  if (item == nullptr) return {{.via = context_.via_of_unseen_change()}};
  const std::span<const Charge> charges = item->owners.distinct();
  return {charges.begin(), charges.end()};
}

std::vector<Charge> Items::take_owners(const ItemKey& key) {
  std::vector<Charge> charges = owners(key);
  forget(key);
  return charges;
}

void Items::forget(const ItemKey& key) {
  const auto group = groups_.find(group_of(key));
  if (group == groups_.end()) return;
  group->second.erase(key.number);
  if (group->second.empty()) groups_.erase(group);
}

void Items::forget_up_to(DeviceKey device, Sequence commit) {
  const auto group = groups_.find({InodeKey::none, device});
  if (group == groups_.end()) return;
  absl::erase_if(group->second, [&](const auto& entry) {
    return steps_between(entry.second.commit, commit) >= 0;
  });
  if (group->second.empty()) groups_.erase(group);
}

std::int64_t Items::dirty_count() const {
  std::int64_t count = 0;
  for (const auto& [key, group] : groups_) {
    count += std::ranges::count_if(group, [](const auto& entry) { return entry.second.dirty; });
  }
  return count;
}

void Items::keep(IdsInUse& ids) const {
  for (const auto& [key, group] : groups_) {
    for (const auto& [number, item] : group) item.owners.keep(ids);
  }
}

}  // namespace iopro::link
