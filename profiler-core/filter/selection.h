// The first pass of a filter: finds the chains to keep.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "profiler-core/filter/filter.h"
#include "profiler-core/filter/matcher.h"
#include "profiler-core/model/id_set.h"

namespace iopro {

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
  // Names that match no --path themselves, but whose file is later renamed to one that does.
  absl::flat_hash_set<Target> renamed;

  bool matches(Matcher& matcher, const Call& call) const {
    return matcher.call_type(call.type) && matcher.actor(call.actor) &&
           (has_path(matcher, call.target) ||
            has_path(matcher, {call.other_file, call.other_path}));
  }
  // For any other row.
  bool matches(Matcher& matcher, ActorId actor, Target target) const {
    return !matcher.needs_call() && matcher.actor(actor) && has_path(matcher, target);
  }
  bool has_path(Matcher& matcher, Target target) const {
    return matcher.path(target.path) || renamed.contains(target);
  }
};

Selection select(const Pass& pass, const Filter& filter);

}  // namespace iopro
