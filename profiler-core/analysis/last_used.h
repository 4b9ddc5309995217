// Remembers the entry of a table that was used last, as the next row mostly needs it again.
#pragma once

namespace iopro {

template <typename Key, typename Entry>
class LastUsed {
 public:
  // `look_up()` gives the key's entry in the table.
  template <typename LookUp>
  [[gnu::always_inline]] Entry& get(const Key& key, LookUp look_up) {
    if (entry_ == nullptr || key != key_) [[unlikely]] {
      entry_ = &look_up();
      key_ = key;
    }
    return *entry_;
  }
  // Must be called when anything but get() may have moved or removed the table's entries.
  void clear() { entry_ = nullptr; }

 private:
  Key key_{};
  Entry* entry_ = nullptr;
};

}  // namespace iopro
