// A set of row IDs.
#pragma once

#include <vector>

#include "profiler-core/model/units.h"

namespace iopro {

// IDs are dense, so a bit for each is the smallest set.
template <typename Id>
class IdSet {
 public:
  // Whether it is new. `none` is never a member.
  bool insert(Id id) {
    if (id == Id::none || contains(id)) return false;
    if (index(id) >= bits_.size()) bits_.resize(2 * index(id));
    bits_[index(id)] = true;
    return true;
  }
  bool contains(Id id) const { return index(id) < bits_.size() && bits_[index(id)]; }
  bool empty() const { return bits_.empty(); }

  void intersect(const IdSet& other) {
    IdSet both;
    for (Id id{}; index(id) < bits_.size();) {
      if (contains(next(id)) && other.contains(id)) both.insert(id);
    }
    *this = std::move(both);
  }

 private:
  static std::size_t index(Id id) { return static_cast<std::size_t>(raw(id)); }
  std::vector<bool> bits_;
};

}  // namespace iopro
