// Gathers the rows that bear on a few calls or requests, so that they can be explained.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <vector>

#include "profiler-core/analysis/owners.h"
#include "profiler-core/model/sink.h"

namespace iopro {

// What to gather evidence about.
struct Subjects {
  CallId call{};
  RequestId request{};
  // With no ID: this many of the slowest calls, or of the slowest requests if there are no calls.
  // 0 asks for the call that fired the trigger, or else the slowest.
  std::size_t slowest = 0;
  bool filtered = false;  // only for the wording of errors
};

inline bool same_process(const Cause& cause, const Call& call, const Catalog& catalog) {
  return catalog.actors[cause.charge.actor].pid == catalog.actors[call.actor].pid;
}

struct CallEvidence {
  Call row;
  std::vector<Phase> phases;  // in order of time, as are the waits
  std::vector<Wait> waits;
  std::vector<Delay> delays;
  std::map<IoClass, Bytes> caused;
  Bytes caused_later = 0;  // the part that reached a disk after the call's end
  // Evidence that is taken as the call ends has no `caused`, as much of that is yet to come.
  bool knows_all_caused = true;
};

struct RequestEvidence {
  Request row;
  std::vector<Command> commands;
  std::vector<Cause> causes;
  std::vector<Call> waiters;  // only of a request that is itself a subject

  Bytes garbage_collected() const;
};

struct CommitEvidence {
  Commit row;
  ProgramShares filled_by;
};

struct Evidence {
  std::vector<CallEvidence> calls;
  std::vector<RequestId> chosen_requests;
  absl::flat_hash_map<RequestId, RequestEvidence> requests;  // chosen or waited for
  absl::flat_hash_map<CommitId, CommitEvidence> commits;
};

// Reads `filtered` to choose the subjects, and then `whole` for all that they touched. `use` is
// called at the end of that second pass. Throws Error for an ID that is not in the trace.
void gather_evidence(const Pass& filtered, const Pass& whole, const Subjects& subjects,
                     const std::function<void(const Evidence&, const Catalog&)>& use);

}  // namespace iopro
