// Keeps the rows that bear on the slowest calls while a trace streams by, so that those calls can
// be explained without reading it again. In a trace with no calls, it keeps the slowest requests.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/evidence.h"
#include "profiler-core/analysis/ranking.h"
#include "profiler-core/model/id_set.h"

namespace iopro {

class SlowExcerpt final : public Aggregator {
 public:
  struct Limits {
    std::size_t overall = 25;
    // So that the slow calls of one program do not hide those of all others.
    std::size_t programs = 10;
    std::size_t for_each_program = 5;
    // Transfers and causes are held for at least this many rows, in case a call waited for them.
    std::size_t recent_rows = 16384;
  };

  explicit SlowExcerpt(const Limits& limits)
      : limits_(limits), slowest_(limits.overall), slowest_requests_(limits.overall) {}

  Wants wants() const override { return kWantPhases; }
  void wait(const Wait& row) override { waits_.push_back(row); }
  void phase(const Phase& row) override { phases_.push_back(row); }
  void delay(const Delay& row) override { delays_.push_back(row); }
  void commit(const Commit& row) override { recent_.commits.push_back(row); }
  void call(const Call& row) override;
  void transfer(const Transfer& row) override;
  void finish(const Summary& summary) override;

  // The rest is for after finish(). This is how many calls, or else requests, were chosen.
  std::size_t subjects() const;
  // False if a call waited so long that some requests were let go before it ended. The calls' own
  // rows are always whole.
  bool is_whole() const { return is_whole_; }
  // A pass over the excerpt.
  void replay(Sink& sink) const;

 private:
  struct Transfers {
    struct Entry {
      Request row;
      std::size_t causes = 0;
    };
    std::vector<Entry> entries;
    std::vector<Cause> causes;
    std::vector<Commit> commits;

    std::size_t rows() const { return entries.size() + causes.size() + commits.size(); }
    void add(const Request& row, std::span<const Cause> its_causes);
  };
  struct Needed {
    absl::flat_hash_set<CallId> calls;
    absl::flat_hash_set<RequestId> requests;
    absl::flat_hash_set<CommitId> commits;
  };

  void clear() override { *this = SlowExcerpt(limits_); }
  Largest<Call>& slowest_of_program(ActorId actor);
  std::vector<Call> candidates(std::size_t programs) const;
  Needed prune_steps(std::span<const Call> calls);
  void keep_needed(Transfers& from, const Needed& needed);
  void prune();

  Limits limits_;
  Largest<Call> slowest_;
  std::map<TextId, Largest<Call>> slowest_by_program_;
  std::vector<Largest<Call>*> by_actor_;
  Largest<RequestEvidence> slowest_requests_;
  std::vector<Call> chosen_;
  bool is_whole_ = true;

  IdSet<CallId> ended_;
  std::vector<Wait> waits_;
  std::vector<Phase> phases_;
  std::vector<Delay> delays_;
  std::size_t steps_after_pruning_ = 0;

  // Transfers go from `recent_` to `older_`, and from there to `kept_` if some call needs them.
  Transfers recent_;
  Transfers older_;
  Transfers kept_;
  std::size_t kept_after_pruning_ = 0;
  IdSet<CommitId> commits_let_go_;
};

}  // namespace iopro
