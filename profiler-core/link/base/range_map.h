// A map from byte ranges to values. The ranges never overlap.
#pragma once

#include <absl/container/btree_map.h>

#include "profiler-core/link/base/range.h"

namespace iopro::link {

template <typename Value>
class RangeMap {
 public:
  bool empty() const { return entries_.empty(); }

  // Nothing may lie in `range` yet. It is merged with the entry just before it, if that has the
  // same value.
  void put(Range range, const Value& value) {
    if (range.empty()) return;
    const auto after = entries_.lower_bound(range.from);
    if (after != entries_.begin()) {
      Entry& before = std::prev(after)->second;
      if (before.to == range.from && before.value == value) {
        before.to = range.to;
        return;
      }
    }
    entries_.emplace_hint(after, range.from, Entry{range.to, value});
  }

  // Calls `each(part, value)` in order for what lies in `range`.
  template <typename Each>
  void visit(Range range, Each each) const {
    if (range.empty()) return;
    for (auto at = first(entries_, range); at != entries_.end() && at->first < range.to; ++at) {
      each(Range{at->first, at->second.to} & range, at->second.value);
    }
  }

  // Removes what lies in `range`, and calls `each(part, value, was_whole_entry)` in order.
  template <typename Each>
  void take(Range range, Each each) {
    if (range.empty()) return;
    auto at = first(entries_, range);
    while (at != entries_.end() && at->first < range.to) {
      const Range whole{at->first, at->second.to};
      const Value value = at->second.value;
      const Range part = whole & range;
      each(part, value, part.size() == whole.size());
      if (whole.from < part.from) {
        (at++)->second.to = part.from;
      } else {
        at = entries_.erase(at);
      }
      if (part.to < whole.to) {
        entries_.emplace_hint(at, part.to, Entry{whole.to, value});
        return;
      }
    }
  }

  void erase(Range range) {
    take(range, [](Range, const Value&, bool) {});
  }

 private:
  struct Entry {
    Bytes to;
    Value value;
  };

  template <typename Entries>
  static auto first(Entries& entries, Range range) {
    auto at = entries.upper_bound(range.from);
    if (at != entries.begin() && std::prev(at)->second.to > range.from) --at;
    return at;
  }

  absl::btree_map<Bytes, Entry> entries_;
};

}  // namespace iopro::link
