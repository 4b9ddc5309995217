// Narrows a live trace of all devices down to some, as a recorder's own filter would have.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>

#include "profiler-core/model/sink.h"

namespace iopro {

class DeviceFilter final : public Tee {
 public:
  // `covered` has the number of each wanted device, as major << 20 | minor.
  DeviceFilter(std::set<std::uint32_t> covered, Sink& sink)
      : Tee({&sink}), covered_(std::move(covered)) {}

  Ignores ignores() const override { return ignored_by_all(); }
  void begin(const Catalog& catalog) override;
  void call(const Call& row) override;
  void vfs_op(const Op& row) override;
  void fs_op(const Op& row) override;
  void cache_op(const CacheOp& row) override;
  void wait(const Wait& row) override { parts_of_calls_[row.call].waits.push_back(row); }
  void phase(const Phase& row) override { parts_of_calls_[row.call].phases.push_back(row); }
  void delay(const Delay& row) override;
  void commit(const Commit& row) override;
  void bio(const Bio& row) override;
  void cause(const Cause& row) override { causes_.push_back(row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;

 private:
  // They come before their call, which alone tells the device.
  struct PartsOfCall {
    std::vector<Wait> waits;
    std::vector<Phase> phases;
  };

  bool covers(DeviceId id) const;
  bool covers(const Target& target) const;
  bool covers(const Extent& extent) const;
  void pass_causes(bool wanted);

  std::set<std::uint32_t> covered_;
  const Catalog* catalog_ = nullptr;
  absl::flat_hash_map<CallId, PartsOfCall> parts_of_calls_;
  std::vector<Cause> causes_;  // of the next request
};

}  // namespace iopro
