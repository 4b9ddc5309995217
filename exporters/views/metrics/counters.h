// Adds rows up into the metrics of docs/metrics.md.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <set>
#include <string>

#include "exporters/views/metrics/family.h"
#include "profiler-core/analysis/last_used.h"
#include "profiler-core/model/sink.h"

namespace iopro::metrics {

class Counters final : public Sink {
 public:
  // Gets the whole exposition: at the start, at most once a second while it changes, and at the
  // end.
  using Publish = std::function<void(std::string)>;

  explicit Counters(Publish publish) : publish_(std::move(publish)) {}

  Ignores ignores() const override { return kIgnoreWaits | kIgnoreCacheOps; }
  void begin(const Catalog& catalog) override;
  void call(const Call& row) override;
  void delay(const Delay& row) override;
  void cause(const Cause& row) override;
  void gap(const Gap& row) override;
  void idle(Nanos time) override;
  void finish(const Summary& /*summary*/) override { publish(); }

  bool can_forget() const override { return true; }
  void forget(const IdsInUse& /*ids*/) override { forget_shortcuts(); }

 private:
  // Leads from a row's IDs to its series, so that labels are seldom put together.
  template <typename Entry>
  class Shortcuts {
   public:
    using Key = std::pair<std::uint64_t, std::uint32_t>;

    Entry& operator[](Key key) {
      return last_.get(key, [&]() -> Entry& { return look_up(key); });
    }
    bool empty() const { return entries_.empty(); }
    void clear() {
      entries_.clear();
      last_.clear();
    }

   private:
    [[gnu::noinline]] Entry& look_up(Key key) { return entries_[key]; }

    absl::flat_hash_map<Key, Entry> entries_;
    LastUsed<Key, Entry> last_;
  };
  struct CallSeries {
    Series* duration = nullptr;
    Series* layers = nullptr;
    Series* read = nullptr;
    Series* written = nullptr;
    bool is_known = false;
  };
  struct CauseSeries {
    Series* by_owner = nullptr;
    Series* by_device = nullptr;
    bool is_known = false;
  };

  std::string_view cgroup_of(ActorId actor) const;
  std::string program_of(ActorId actor, Via via) const;
  std::string_view device_label(DeviceId id);
  Series& program_series(ActorId actor, std::string_view direction);
  CallSeries series_of(const Call& row);
  CauseSeries series_of(const Cause& row);
  std::array<Family*, 7> families();
  void forget_shortcuts();
  void publish();

  using Kind = Family::Kind;
  static constexpr std::size_t kMostDevices = 256;

  Publish publish_;
  const Catalog* catalog_ = nullptr;
  Nanos now_ = 0;
  Nanos published_at_ = 0;
  bool has_changed_ = false;
  std::set<std::string, std::less<>> devices_;

  Family disk_bytes_{"iopro_disk_bytes_total", "Bytes that disks moved, by who caused them.",
                     Kind::count, 2000};
  Family device_bytes_{"iopro_device_bytes_total", "Bytes that disks moved.", Kind::count,
                       4 * kMostDevices};
  Family program_bytes_{"iopro_program_bytes_total", "Bytes that programs' calls read and wrote.",
                        Kind::count, 1000};
  Family call_duration_{"iopro_call_duration_seconds", "How long calls on storage took.",
                        Kind::histogram, 500};
  Family layer_time_{"iopro_layer_seconds_total", "Time in calls, by the layer that it went to.",
                     Kind::layers, 200};
  Family delay_time_{"iopro_delay_seconds_total",
                     "Time for which calls were held up, by who was in their way.", Kind::seconds,
                     1000};
  Family events_lost_{"iopro_events_lost_total",
                      "Events that the recorder dropped. The other counters lack their I/O.",
                      Kind::count, 2};

  Shortcuts<CallSeries> by_call_;
  Shortcuts<CauseSeries> by_cause_;
  Shortcuts<Series*> by_delay_;
};

}  // namespace iopro::metrics
