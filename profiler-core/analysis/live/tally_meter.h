// Adds rows up into a Tally. It sums by ID, which is cheap, and looks the names up only when the
// tally is taken, or before the IDs can end.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "profiler-core/analysis/delay_stats.h"
#include "profiler-core/analysis/last_used.h"
#include "profiler-core/analysis/live/busy_time.h"
#include "profiler-core/analysis/live/recent_rows.h"
#include "profiler-core/analysis/live/tally.h"

namespace iopro {

class TallyMeter final : public Sink {
 public:
  struct Options {
    bool by_file = true;
    // If this is set, each sum gets its slowest call, and the slowest of those are explained.
    const RecentRows* recent = nullptr;
    std::function<std::string(const Evidence&, const Catalog&)> explain;
  };

  explicit TallyMeter(Options options) : options_(std::move(options)) {}

  // All since the last time.
  Tally take(const Interval& interval);

  Ignores ignores() const override { return kIgnoreWaits; }
  void begin(const Catalog& catalog) override;
  void call(const Call& row) override;
  void delay(const Delay& row) override { delays_.delay(row); }
  void cache_op(const CacheOp& row) override {
    if (row.by_fault) add_fault(row);
  }
  void service(const Service& row) override;
  void cause(const Cause& row) override { joiner_.add(row); }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override;
  void bio(const Bio& row) override;

  bool can_forget() const override { return true; }
  void forget(const IdsInUse& /*ids*/) override { name_sums(); }

 private:
  struct Key {
    ActorId actor{};
    PathId path{};
    Via via = Via::unknown;  // tells apart the bytes that no thread is charged for

    bool operator==(const Key&) const = default;
    template <typename Hash>
    friend Hash AbslHashValue(Hash hash, Key key) {
      return Hash::combine(std::move(hash), (std::uint64_t{raw(key.actor)} << 32) ^
                                                (std::uint64_t{raw(key.via)} << 56) ^
                                                raw(key.path));
    }
  };
  struct Sum {
    Figures figures;
    FileId file{};
    TextId slowest_type{};
    Layer slowest_layer{};
    std::unique_ptr<Evidence> evidence;  // about its slowest call
  };
  struct Disk {
    DiskLoad load;
    BusyTime busy;
  };

  Sum& sum_for(ActorId actor, Target target, Via via = Via::unknown);
  [[gnu::noinline]] Sum& look_up(Key key, FileId file);
  void add_fault(const CacheOp& row);
  void add_load(const Request& request, const Extent& extent);
  [[gnu::noinline]] void add_flush(const Transfer& row);
  void add_shares(const Transfer& row);
  [[gnu::noinline]] void note_slowest(Sum& sum, const Call& row);
  void drop_all_but_slowest_evidence();
  void name_sums();

  Options options_;
  TransferJoiner joiner_{OverwrittenWrites::dropped};
  absl::flat_hash_map<Key, Sum> sums_;
  LastUsed<Key, Sum> last_sum_;
  absl::flat_hash_map<ActorId, Nanos> longest_by_actor_;
  std::size_t evidence_taken_ = 0;
  std::vector<Disk> disks_;  // by DeviceId
  DelayStats delays_;
  Tally tally_;
};

}  // namespace iopro
