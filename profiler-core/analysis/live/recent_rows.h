// Evidence about a call from a single pass. `explain` reads a trace twice, which cannot be done
// live, so this remembers the steps of the calls under way, and the latest requests and commits.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <map>
#include <memory>
#include <vector>

#include "profiler-core/analysis/evidence.h"
#include "profiler-core/analysis/usage.h"

namespace iopro {

class RecentRows {
 public:
  // About the call whose row is being handed over. It has only the call's delays, and no phases,
  // if the steps were not followed from its start.
  Evidence evidence_about(const Call& call) const;

 private:
  friend class RecentRowsTap;

  struct Steps {
    std::vector<Phase> phases;
    std::vector<Wait> waits;
    std::vector<Delay> delays;
  };
  struct RecentRequest {
    Request row;
    std::uint64_t first_cause = 0;  // counts as causes_seen_ does
    std::uint64_t end_cause = 0;
  };

  static constexpr std::size_t kMostSteps = 4096;  // of each kind, for one call
  static constexpr std::size_t kRequests = 8192;
  static constexpr std::size_t kCauses = 16384;
  static constexpr std::size_t kCommits = 64;

  Steps& steps_of(CallId id) {
    if (id != current_call_) switch_to(id);
    return *current_;
  }
  void switch_to(CallId id);
  void end_call();
  void add_to_commit(const Cause& row);
  const RecentRequest* find(RequestId id) const;

  const Catalog* catalog_ = nullptr;
  // A call's rows mostly come together, so the latest call stays out of the map.
  CallId current_call_{};
  std::unique_ptr<Steps> current_ = std::make_unique<Steps>();
  absl::flat_hash_map<CallId, std::unique_ptr<Steps>> set_aside_;
  std::vector<std::unique_ptr<Steps>> spare_;

  // Two rings, in which a later row replaces an earlier one.
  std::vector<RecentRequest> requests_{kRequests};  // by ID
  std::vector<Cause> causes_{kCauses};
  std::uint64_t causes_seen_ = 0;
  std::uint64_t causes_assigned_ = 0;  // those of earlier requests and bios
  std::map<CommitId, CommitEvidence> commits_;
};

// Fills a RecentRows. It goes ahead of any filter, as a call also waits for others' requests. The
// next sink gets no phases or waits.
class RecentRowsTap : public Tee {
 public:
  RecentRowsTap(RecentRows& recent, Sink& next) : Tee({&next}), recent_(recent), next_(next) {}

  // Steps cost the linker more than all else that a live view does, so they can be switched off.
  // That takes effect at idle().
  void follow_steps(bool follows) { follows_steps_ = follows; }

  Wants wants() const override { return next_.wants() | (follows_steps_ ? kWantPhases : 0); }
  Ignores ignores() const override { return follows_steps_ ? 0 : next_.ignores(); }
  void begin(const Catalog& catalog) override;
  void phase(const Phase& row) override;
  void wait(const Wait& row) override;
  void delay(const Delay& row) override;
  void call(const Call& row) override;
  void cause(const Cause& row) override;
  void bio(const Bio& row) override;
  void cache_op(const CacheOp& row) override { next_.cache_op(row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void keep(IdsInUse& ids) const override;

 private:
  RecentRows& recent_;
  Sink& next_;
  bool follows_steps_ = true;
};

}  // namespace iopro
