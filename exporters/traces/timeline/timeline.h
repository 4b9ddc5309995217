// Collects the rows of a trace as spans, and gives them back in order of their start.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <optional>
#include <string>
#include <vector>

#include "exporters/common/external_sorter.h"
#include "exporters/traces/timeline/span.h"
#include "exporters/traces/timeline/throughput.h"
#include "profiler-core/model/sink.h"

namespace iopro::timeline {

class Timeline : public Sink {
 public:
  Wants wants() const override { return kWantOps | kWantDirtyLevels; }
  void begin(const Catalog& catalog) override { catalog_ = &catalog; }
  void call(const Call& row) override;
  void vfs_op(const Op& row) override { add_op(Track::vfs, row); }
  void fs_op(const Op& row) override { add_op(Track::fs, row); }
  void cache_op(const CacheOp& row) override { add_op(Track::cache, row); }
  void wait(const Wait& row) override { waits_[row.call].push_back(row); }
  void commit(const Commit& row) override;
  void bio(const Bio& row) override;
  void cause(const Cause& row) override;
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void dirty_level(Nanos time, Bytes dirty) override;
  void mark(const Mark& row) override;
  void gap(const Gap& row) override;
  // An override calls this first, and may then use next().
  void finish(const Summary& summary) override;

  std::optional<Span> next();

  const Catalog& catalog() const { return *catalog_; }
  const std::vector<Group>& groups() const { return groups_; }
  // The thread's or the device's, in arbitrary bytes.
  std::string_view group_name(const Group& group) const;
  // Such as "fsync", "readahead" or a mark's text, in arbitrary bytes.
  std::string_view operation(const Span& span) const;

 protected:
  // Sees each span as it is added. An unfinished one has no end yet.
  virtual void added(const Span& /*span*/) {}

 private:
  Nanos since_start(Nanos time) const;
  void add(Span span, Nanos start, Nanos end);
  template <typename Row>
  void add_op(Track track, const Row& row);
  GroupId group_of(std::uint64_t key, const Group& group);
  GroupId thread(ActorId actor);
  GroupId device_group(Group::Kind kind, DeviceId device);
  Span transfer(const Extent& extent, Nanos end, std::int32_t error);

  const Catalog* catalog_ = nullptr;
  ExternalSorter<Span> spans_;
  std::vector<Group> groups_{1};
  absl::flat_hash_map<std::uint64_t, GroupId> group_ids_;
  std::vector<GroupId> threads_;  // by ActorId
  // A wait does not name its thread, so it is kept until its call comes.
  absl::flat_hash_map<CallId, absl::InlinedVector<Wait, 2>> waits_;
  std::optional<Cause> largest_cause_;  // of the request or bio that comes next
  bool several_calls_ = false;
  Throughput reads_;
  Throughput writes_;
  StringPool marks_;
  std::vector<Nanos> gap_starts_;
  Nanos end_ = 0;
};

}  // namespace iopro::timeline
