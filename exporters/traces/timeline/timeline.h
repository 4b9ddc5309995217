// Collects the rows of a trace as spans, and gives them back in order of their start.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <optional>
#include <string>
#include <vector>

#include "exporters/traces/timeline/span.h"
#include "profiler-core/analysis/activity.h"
#include "profiler-core/analysis/transfers.h"
#include "profiler-core/io/external_sorter.h"

namespace iopro::timeline {

class Timeline : public TransferSink {
 public:
  Wants wants() const override { return kWantOps | kWantDirtyLevels; }
  void call(const Call& row) override;
  void vfs_op(const Op& row) override { add_op(Track::vfs, row); }
  void fs_op(const Op& row) override { add_op(Track::fs, row); }
  void cache_op(const CacheOp& row) override { add_op(Track::cache, row); }
  void wait(const Wait& row) override { waits_[row.call].push_back(row); }
  void commit(const Commit& row) override;
  void dirty_level(Nanos time, Bytes dirty) override;
  void mark(const Mark& row) override;
  void gap(const Gap& row) override;
  // An override calls this first, and may then use next().
  void finish(const Summary& summary) override;

  std::optional<Span> next();

  const std::vector<Group>& groups() const { return groups_; }
  // The thread's or the device's, in arbitrary bytes.
  std::string_view group_name(const Group& group) const;
  // Such as "fsync", "readahead" or a mark's text, in arbitrary bytes.
  std::string_view operation(const Span& span) const;

 protected:
  // Sees each span as it is added. An unfinished one has no end yet.
  virtual void added(const Span& /*span*/) {}

 private:
  void transfer(const Transfer& row) override;
  Nanos since_start(Nanos time) const { return catalog().info.since_start(time); }
  void add(Span span, Nanos start, Nanos end);
  template <typename Row>
  void add_op(Track track, const Row& row);
  GroupId group_of(std::uint64_t key, const Group& group);
  GroupId thread(ActorId actor);
  GroupId device_group(Group::Kind kind, DeviceId device);

  ExternalSorter<Span> spans_;
  std::vector<Group> groups_{1};
  absl::flat_hash_map<std::uint64_t, GroupId> group_ids_;
  std::vector<GroupId> threads_;  // by ActorId
  // A wait does not name its thread, so it is kept until its call comes.
  absl::flat_hash_map<CallId, absl::InlinedVector<Wait, 2>> waits_;
  Throughput reads_;
  Throughput writes_;
  StringPool marks_;
  std::vector<Nanos> gap_starts_;
  Nanos end_ = 0;
};

}  // namespace iopro::timeline
