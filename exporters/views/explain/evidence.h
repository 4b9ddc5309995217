// The rows that bear on a few calls or requests, gathered in two passes.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "exporters/views/explain/explain.h"

namespace iopro::explanation {

// Some bytes, by the program that caused them.
struct Makeup {
  std::map<std::string, Bytes> programs;
  Bytes bytes = 0;

  void add(const Cause& cause, const Catalog& catalog);
  // The program with the most, ready to show, and its bytes. There must be one.
  std::pair<std::string, Bytes> largest() const;
};

inline bool same_process(const Cause& cause, const Call& call, const Catalog& catalog) {
  return catalog.actors[cause.charge.actor].pid == catalog.actors[call.actor].pid;
}

struct CallEvidence {
  Call row;
  std::vector<Phase> phases;
  std::vector<Wait> waits;
  std::map<IoClass, Bytes> caused;
  Bytes caused_later = 0;  // reached a disk after the call's end
};

struct RequestEvidence {
  Request row;
  std::vector<Command> commands;
  std::vector<Cause> causes;
  std::vector<Call> waiters;  // only of a request that is itself explained
};

struct CommitEvidence {
  Commit row;
  Makeup makeup;
};

struct Evidence {
  std::vector<CallEvidence> calls;
  std::vector<RequestId> chosen_requests;
  absl::flat_hash_map<RequestId, RequestEvidence> requests;  // chosen or waited for
  absl::flat_hash_map<CommitId, CommitEvidence> commits;
};

void gather(const Pass& filtered, const Pass& whole, const ExplainOptions& options,
            const std::function<void(const Evidence&, const Catalog&)>& use);

}  // namespace iopro::explanation
