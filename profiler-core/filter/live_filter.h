// A filter for a single pass. With no look ahead, it tests each call, cause and cache operation by
// its own thread and path, where read_filtered() keeps whole chains.
#pragma once

#include <optional>

#include "profiler-core/filter/matcher.h"

namespace iopro {

// For sinks that add up calls, delays and transfers. Of a transfer, it hands on the matching
// causes.
class LiveFilter final : public Tee {
 public:
  LiveFilter(const Filter& filter, Sink& sink) : Tee({&sink}), filter_(filter) {}

  Ignores ignores() const override { return ignored_by_all(); }
  void begin(const Catalog& catalog) override;
  void delay(const Delay& row) override;
  void call(const Call& row) override;
  void cache_op(const CacheOp& row) override;
  void service(const Service& row) override;
  void commit(const Commit& row) override;
  void cause(const Cause& row) override;
  void bio(const Bio& row) override;
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void forget(const IdsInUse& ids) override;

 private:
  bool keeps_call(ActorId actor, PathId path, PathId other_path);

  const Filter& filter_;
  std::optional<Matcher> matcher_;
  bool has_kept_cause_ = false;  // of the next transfer
  CommitId kept_commit_{};
};

}  // namespace iopro
