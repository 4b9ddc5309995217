#include "exporters/views/metrics/counters.h"

#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/owners.h"
#include "profiler-core/error.h"

namespace iopro::metrics {
namespace {

std::uint64_t pair_of(auto high, auto low) { return (std::uint64_t{raw(high)} << 32) | raw(low); }

// To Prometheus, an empty label is no label.
std::string_view or_unknown(std::string_view value) { return value.empty() ? "unknown" : value; }

}  // namespace

void Counters::begin(const Catalog& catalog) {
  if (!catalog.info.source.tells_causes)
    throw Error("metrics need an IOPro log: blktrace records no calls, owners or cgroups");
  catalog_ = &catalog;
  now_ = catalog.info.start;
  events_lost_.series({}, now_);
  publish();
}

std::string_view Counters::cgroup_of(ActorId actor) const {
  return or_unknown(catalog_->texts[catalog_->actors[actor].cgroup]);
}

// No PID, and no number of a kernel worker, as there is no end to those.
std::string Counters::program_of(ActorId actor, Via via) const {
  return owner_name(without_instance(catalog_->texts[catalog_->actors[actor].program]), 0, via);
}

std::string_view Counters::device_label(DeviceId id) {
  const std::string& name = catalog_->devices[id].name;
  if (devices_.size() < kMostDevices) devices_.insert(name);
  return devices_.contains(name) ? or_unknown(name) : "other";
}

Series& Counters::program_series(ActorId actor, std::string_view direction) {
  return program_bytes_.series({{"direction", direction},
                                {"program", program_of(actor, Via::unknown), true},
                                {"cgroup", cgroup_of(actor), true}},
                               now_);
}

Counters::CallSeries Counters::series_of(const Call& row) {
  if (!counts_in_latency(row, *catalog_)) return {.is_known = row.end != kNone};
  const Label cgroup{"cgroup", cgroup_of(row.actor), true};
  return {.duration = &call_duration_.series({{"type", catalog_->texts[row.type]}, cgroup}, now_),
          .layers = &layer_time_.series({cgroup}, now_),
          .is_known = true};
}

void Counters::call(const Call& row) {
  CallSeries& series = by_call_[{pair_of(row.actor, row.type), 0}];
  if (!series.is_known) [[unlikely]]
    series = series_of(row);
  if (series.duration != nullptr && row.end != kNone) {
    series.duration->observe(row.end - row.start);
    auto& layers = series.layers->parts;
#pragma GCC unroll 16
    for (std::size_t layer = 0; layer < kLayers; ++layer)
      layers[layer] += row.latency.layers[layer];
  }
  if (row.bytes_read > 0) {
    if (series.read == nullptr) series.read = &program_series(row.actor, "read");
    series.read->value += row.bytes_read;
  }
  if (row.bytes_written > 0) {
    if (series.written == nullptr) series.written = &program_series(row.actor, "write");
    series.written->value += row.bytes_written;
  }
}

void Counters::delay(const Delay& row) {
  if (catalog_->actors[row.victim].recorder) return;
  Series*& series = by_delay_[{pair_of(row.victim, row.cgroup), raw(row.reason)}];
  if (series == nullptr) {
    series =
        &delay_time_.series({{"reason", name(row.reason)},
                             {"cgroup", cgroup_of(row.victim), true},
                             {"culprit_cgroup", or_unknown(catalog_->texts[row.cgroup]), true}},
                            now_);
  }
  series->value += row.time;
}

Counters::CauseSeries Counters::series_of(const Cause& row) {
  if (!catalog_->devices[row.device].leaf || !moves_bytes(row.type)) return {.is_known = true};
  const Charge& charge = row.charge;
  const Label device{"device", device_label(row.device)};
  const Label direction{"direction", row.type == IoType::read ? "read" : "write"};
  const Via via = catalog_->is_thread(charge.actor) ? Via::unknown : charge.via;
  return {&disk_bytes_.series({device,
                               direction,
                               {"class", name(charge.io_class)},
                               {"program", program_of(charge.actor, via), true},
                               {"cgroup", cgroup_of(charge.actor), true}},
                              now_),
          &device_bytes_.series({device, direction}, now_), true};
}

void Counters::cause(const Cause& row) {
  if (row.bytes == 0) return;
  const Charge& charge = row.charge;
  const auto kind =
      static_cast<std::uint32_t>(raw(row.type) << 16 | raw(charge.io_class) << 8 | raw(charge.via));
  CauseSeries& series = by_cause_[{pair_of(charge.actor, row.device), kind}];
  if (!series.is_known) [[unlikely]]
    series = series_of(row);
  if (series.by_owner == nullptr) return;
  series.by_owner->value += row.bytes;
  series.by_device->value += row.bytes;
}

void Counters::gap(const Gap& row) {
  events_lost_.series({}, now_).value += std::max<std::int64_t>(row.lost, 0);
  has_changed_ = true;
}

void Counters::forget_shortcuts() {
  has_changed_ |= !by_call_.empty() || !by_cause_.empty() || !by_delay_.empty();
  by_call_.clear();
  by_cause_.clear();
  by_delay_.clear();
}

void Counters::idle(Nanos time) {
  constexpr Nanos kSecond = 1'000'000'000;
  now_ = time;
  if (now_ - published_at_ < kSecond) return;
  forget_shortcuts();
  if (!has_changed_) return;
  publish();
  for (Family* family : families()) family->make_room(now_);
}

std::array<Family*, 7> Counters::families() {
  return {&disk_bytes_, &device_bytes_, &program_bytes_, &call_duration_,
          &layer_time_, &delay_time_,   &events_lost_};
}

void Counters::publish() {
  std::string text;
  for (const Family* family : families()) family->write(text);
  publish_(std::move(text));
  published_at_ = now_;
  has_changed_ = false;
}

}  // namespace iopro::metrics
