// Reference-counted objects that are recycled instead of freed. The linker makes several for each
// I/O, all on one thread, so std::shared_ptr's allocations and atomic counts would slow it down.
#pragma once

#include <memory>
#include <utility>
#include <vector>

namespace iopro::link {

// A default-constructed T to reset objects from. It must never be changed. It is not const because
// GCC would then know the value and fill the object with `rep stos`, which is slower than a copy.
template <typename T>
inline T blank{};

// Empties a recycled object's list. If each kept the longest room that it ever needed, a long
// session would end with a commit's worth in every one.
template <typename Element>
void clear_and_trim(std::vector<Element>& list) {
  constexpr std::size_t kUsualLength = 16;
  if (list.capacity() > kUsualLength) [[unlikely]] {
    list = std::vector<Element>();
  }
  list.clear();
}

// T::clear() must reset an object for its next use. The pool must outlive its references.
template <typename T>
class Pool {
  struct Slot {
    T value;
    Pool* pool = nullptr;
    Slot* next_free = nullptr;
    unsigned references = 0;
  };

 public:
  class Ref {
   public:
    Ref() = default;
    Ref(const Ref& other) : Ref(other.slot_) {}
    Ref(Ref&& other) noexcept : slot_(std::exchange(other.slot_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
      std::swap(slot_, other.slot_);
      return *this;
    }
    [[gnu::always_inline]] ~Ref() {
      if (slot_ != nullptr && --slot_->references == 0) recycle(slot_);
    }

    T& operator*() const { return slot_->value; }
    T* operator->() const { return &slot_->value; }
    explicit operator bool() const { return slot_ != nullptr; }
    bool operator==(const Ref&) const = default;

   private:
    friend class Pool;
    explicit Ref(Slot* slot) : slot_(slot) {
      if (slot_ != nullptr) ++slot_->references;
    }

    Slot* slot_ = nullptr;
  };

  Pool() = default;
  Pool(const Pool&) = delete;
  Pool& operator=(const Pool&) = delete;

  Ref make() {
    if (free_ == nullptr) [[unlikely]] {
      add_slot();
    }
    return Ref(std::exchange(free_, free_->next_free));
  }

  // Calls `each(object)` for those that are in use.
  template <typename Each>
  void visit(Each each) const {
    for (const std::unique_ptr<Slot>& slot : slots_) {
      if (slot->references > 0) each(slot->value);
    }
  }

 private:
  [[gnu::noinline]] void add_slot() {
    free_ = slots_.emplace_back(std::make_unique<Slot>()).get();
    free_->pool = this;
  }
  [[gnu::noinline]] static void recycle(Slot* slot) {
    slot->value.clear();
    slot->next_free = std::exchange(slot->pool->free_, slot);
  }

  Slot* free_ = nullptr;
  std::vector<std::unique_ptr<Slot>> slots_;
};

}  // namespace iopro::link
