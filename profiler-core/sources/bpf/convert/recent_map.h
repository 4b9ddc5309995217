// A hash map that remembers its last hit. The records of one I/O mostly follow each other, and each
// asks for the same few objects several times.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

namespace iopro::bpf {

// A value stays in its place until it is erased.
template <typename Key, typename Value>
class RecentMap {
 public:
  Value* find(Key key) const {
    if (recent_ != nullptr && key == recent_key_) return recent_;
    const auto found = values_.find(key);
    return found == values_.end() ? nullptr : remember(key, found->second.get());
  }
  bool contains(Key key) const { return find(key) != nullptr; }

  Value& operator[](Key key) {
    if (recent_ != nullptr && key == recent_key_) return *recent_;
    std::unique_ptr<Value>& value = values_[key];
    if (!value) value = spare_ ? std::move(spare_) : std::make_unique<Value>();
    return *remember(key, value.get());
  }

  void erase(Key key) {
    const auto found = values_.find(key);
    if (found == values_.end()) return;
    if (key == recent_key_) recent_ = nullptr;
    spare_ = std::move(found->second);
    *spare_ = {};
    values_.erase(found);
  }
  template <typename Predicate>
  void erase_if(Predicate is_unwanted) {
    absl::erase_if(values_, [&](const auto& entry) { return is_unwanted(*entry.second); });
    recent_ = nullptr;
  }
  void clear() {
    values_.clear();
    recent_ = nullptr;
  }

 private:
  Value* remember(Key key, Value* value) const {
    recent_key_ = key;
    return recent_ = value;
  }

  absl::flat_hash_map<Key, std::unique_ptr<Value>> values_;
  std::unique_ptr<Value> spare_;  // the last that was erased, which spares the next an allocation
  mutable Key recent_key_{};
  mutable Value* recent_ = nullptr;
};

}  // namespace iopro::bpf
