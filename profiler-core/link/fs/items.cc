#include "profiler-core/link/fs/items.h"

namespace iopro::link {

Items::Group Items::group_of(const iopro_item& item) {
  return item.inode != 0 ? Group{Key{item.inode}, 0} : Group{0, Key{item.device}};
}

Sharers* Items::find(const iopro_item& item) {
  const auto group = groups_.find(group_of(item));
  if (group == groups_.end()) return nullptr;
  const auto found = group->second.find(std::uint64_t{item.number});
  return found == group->second.end() ? nullptr : &found->second.changers;
}

void Items::change(const iopro_item& item, const Owners& owners, Change change) {
  Item& its = groups_[group_of(item)][std::uint64_t{item.number}];
  its.changers.add(owners);
  its.owed |= change == Change::to_be_written;
}

std::vector<Charge> Items::changers(const iopro_item& item) {
  Sharers* found = find(item);
  if (found == nullptr) return {{.via = context_.earlier()}};
  const std::span<const Charge> charges = found->distinct();
  return {charges.begin(), charges.end()};
}

std::vector<Charge> Items::take(const iopro_item& item) {
  std::vector<Charge> charges = changers(item);
  forget(item);
  return charges;
}

void Items::write(const iopro_item& item, const Ground& ground, Bytes size, Pieces& to) {
  append_shares(to, take(item), ground, size, kNone, turn_);
}

void Items::queue_flush(const iopro_item& item) {
  if (const Sharers* found = find(item)) flushes_[Key{item.device}].add(*found);
  forget(item);
}

std::vector<Charge> Items::take_flush(Key device) {
  auto flush = flushes_.extract(device);
  if (flush.empty()) return {{.via = context_.earlier()}};
  const std::span<const Charge> charges = flush.mapped().distinct();
  return {charges.begin(), charges.end()};
}

void Items::forget(const iopro_item& item) {
  const auto group = groups_.find(group_of(item));
  if (group == groups_.end()) return;
  group->second.erase(std::uint64_t{item.number});
  if (group->second.empty()) groups_.erase(group);
}

std::int64_t Items::owed() const {
  std::int64_t count = 0;
  for (const auto& [key, group] : groups_) {
    count += std::ranges::count_if(group, [](const auto& entry) { return entry.second.owed; });
  }
  return count;
}

void Items::clear() {
  groups_.clear();
  flushes_.clear();
}

}  // namespace iopro::link
