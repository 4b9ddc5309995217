// A map in which each key has one slot that it takes if that is free, and a hash table for the keys
// that find theirs taken. Few bios and requests are in flight at once, so they come and go with no
// probing and no allocation.
#pragma once

#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

namespace iopro::bpf {

// A value stays in its place until it is erased.
template <typename Key, typename Value>
class SlotMap {
 public:
  const Value* find(Key key) const {
    if (const Slot& slot = slots_[index_of(key)]; slot.holds(key)) return &*slot.value;
    if (others_.empty()) return nullptr;
    const auto found = others_.find(key);
    return found == others_.end() ? nullptr : &found->second;
  }
  Value* find(Key key) { return const_cast<Value*>(std::as_const(*this).find(key)); }
  bool contains(Key key) const { return find(key) != nullptr; }

  Value& operator[](Key key) {
    if (Value* found = find(key)) return *found;
    Slot& slot = slots_[index_of(key)];
    if (slot.value) return others_[key];
    slot.key = key;
    return slot.value.emplace(Value{});
  }

  void erase(Key key) {
    if (Slot& slot = slots_[index_of(key)]; slot.holds(key)) {
      slot.value.reset();
    } else if (!others_.empty()) {
      others_.erase(key);
    }
  }
  template <typename Predicate>
  void erase_if(Predicate is_unwanted) {
    for (Slot& slot : slots_) {
      if (slot.value && is_unwanted(*slot.value)) slot.value.reset();
    }
    absl::erase_if(others_, [&](const auto& entry) { return is_unwanted(entry.second); });
  }
  void clear() {
    erase_if([](const Value&) { return true; });
  }

 private:
  static constexpr int kSlotBits = 9;

  struct Slot {
    Key key{};
    std::optional<Value> value;

    bool holds(Key wanted) const { return key == wanted && value; }
  };

  // Fibonacci hashing, which spreads both addresses and consecutive IDs.
  static std::size_t index_of(Key key) {
    return std::uint64_t{key} * 0x9e37'79b9'7f4a'7c15 >> (64 - kSlotBits);
  }

  std::vector<Slot> slots_{std::size_t{1} << kSlotBits};
  absl::node_hash_map<Key, Value> others_;
};

}  // namespace iopro::bpf
