// The first pass of a filter: finds the chains to keep.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <vector>

#include "profiler-core/filter/filter.h"
#include "profiler-core/filter/matcher.h"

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

struct Selection {
  struct Span {
    Nanos start = 0;
    Nanos end = 0;
  };

  IdSet<CallId> calls;
  IdSet<RequestId> requests;
  IdSet<BioId> bios;
  IdSet<CommitId> commits;
  // When the kept data of each file was written back, which is mostly outside any call.
  absl::flat_hash_map<FileId, Span> writebacks;
  // Names that match no --path, of files that later get one that does.
  absl::flat_hash_set<Target> renamed;

  bool matches(Matcher& matcher, ActorId actor, Target target) const {
    return matcher.actor(actor) && (matcher.path(target.path) || renamed.contains(target));
  }
};

Selection select(const Pass& pass, const Filter& filter);

}  // namespace iopro
