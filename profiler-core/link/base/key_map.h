// A hash map from the kernel's IDs to things in flight. Each I/O is added to and removed from
// several of these, and Abseil's map takes four times as many instructions for that.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

namespace iopro::link {

// Value is a kind of pointer, and null stands for no entry. It probes linearly.
template <typename Key, typename Value>
class KeyMap {
 public:
  KeyMap() { clear(); }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  // The reference lasts until the next change.
  const Value& find(Key key) const { return slots_[index_of(key)].value; }

  // Returns the key's value. If that is null, the caller must at once set it to one that is not.
  Value& find_or_add(Key key) {
    if (size_ >= most_) [[unlikely]] {
      grow();
    }
    Slot& slot = slots_[index_of(key)];
    slot.key = key;
    size_ += slot.value ? 0 : 1;
    return slot.value;
  }

  // Removes the entry, and returns its value.
  Value take(Key key) {
    const std::size_t at = index_of(key);
    Value taken = std::exchange(slots_[at].value, Value{});
    if (!taken) return taken;
    --size_;
    if (slots_[(at + 1) & mask_].value) close_hole(at);
    return taken;
  }

  // Calls `each(value)` for every entry, in no particular order.
  template <typename Each>
  void visit(Each each) const {
    for (const Slot& slot : slots_) {
      if (slot.value) each(slot.value);
    }
  }

  void clear() {
    reset(kFewestSlots);
    size_ = 0;
  }

 private:
  static constexpr std::size_t kFewestSlots = 64;
  struct Slot {
    Key key{};
    Value value{};
  };

  // Fibonacci hashing, which spreads IDs that follow each other evenly.
  std::size_t home_of(Key key) const {
    return static_cast<std::uint64_t>(key) * 0x9e3779b97f4a7c15 >> shift_;
  }

  // Of the key's slot, or of the empty one that it would take.
  std::size_t index_of(Key key) const {
    std::size_t at = home_of(key);
    while (slots_[at].value && slots_[at].key != key) at = (at + 1) & mask_;
    return at;
  }

  // Moves back the entries that would no longer be found beyond the hole.
  [[gnu::noinline]] void close_hole(std::size_t hole) {
    for (std::size_t at = (hole + 1) & mask_; slots_[at].value; at = (at + 1) & mask_) {
      if (((at - home_of(slots_[at].key)) & mask_) < ((at - hole) & mask_)) continue;
      std::swap(slots_[hole], slots_[at]);
      hole = at;
    }
  }

  std::vector<Slot> reset(std::size_t slots) {
    mask_ = slots - 1;
    most_ = slots / 4;
    shift_ = 64 - std::countr_zero(slots);
    return std::exchange(slots_, std::vector<Slot>(slots));
  }

  [[gnu::noinline]] void grow() {
    for (Slot& slot : reset(2 * slots_.size())) {
      if (slot.value) slots_[index_of(slot.key)] = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  std::size_t mask_ = 0;
  std::size_t most_ = 0;
  std::size_t size_ = 0;
  int shift_ = 0;
};

}  // namespace iopro::link
