#include "exporters/views/diff/profile.h"

#include <fmt/core.h>

#include "exporters/views/report/completeness.h"
#include "profiler-core/analysis/background.h"
#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/disk_stats.h"
#include "profiler-core/analysis/ledger.h"
#include "profiler-core/analysis/usage_by_path.h"

namespace iopro {
namespace {

class Profiler {
 public:
  Profile read(const Pass& pass) {
    aggregate(pass, {&ledger_, &calls_, &disks_},
              [this](const Catalog& catalog, const Summary& summary) {
                catalog_ = &catalog;
                fill(summary);
              });
    return std::move(profile_);
  }

 private:
  using enum Profile::Figure::Unit;

  void fill(const Summary& summary) {
    profile_.has_causes = catalog_->info.source.tells_causes;
    profile_.lossy = summary.stat("events_lost") > 0 || ledger_.damaged;
    profile_.missing = what_is_missing(*catalog_, summary, ledger_, disks_);
    add_totals(summary);
    add_times();
    for (const PathId path : catalog_->mount_points)
      profile_.mount_points.emplace(catalog_->paths[path]);
    for (const Owner& owner : ledger_.owners)
      profile_.programs[owner.name(*catalog_)] += owner.usage.disk();
    for (const PathUsage& file : ledger_.paths) {
      if (file.path == PathId::none || file.usage.disk() == 0) continue;
      profile_.files[std::string(catalog_->paths[file.path])] += file.usage.disk();
    }
  }

  std::int64_t above_block(std::int64_t value) const { return profile_.has_causes ? value : kNone; }

  void add_totals(const Summary& summary) {
    const Usage& total = ledger_.total;
    profile_.totals = {
        {"duration_ns", "duration", time, catalog_->info.since_start(summary.end)},
        {"calls", "calls", count, above_block(total.calls)},
        {"call_ns", "time in calls", time, above_block(calls_.latency().sum())},
        {"program_read_bytes", "read by programs", bytes, above_block(total.read.program)},
        {"cache_miss_bytes", "cache misses", bytes, above_block(ledger_.cache.miss)},
        {"disk_read_bytes", "read from disks", bytes, total.read.disk()},
        {"program_written_bytes", "written by programs", bytes, above_block(total.written.program)},
        {"disk_written_bytes", "written to disks", bytes, total.written.disk()},
        {"data_written_bytes", "  data", bytes, above_block(total.written.of(IoClass::data))},
        {"journal_written_bytes", "  journal", bytes,
         above_block(total.written.of(IoClass::journal))},
        {"metadata_written_bytes", "  metadata", bytes,
         above_block(total.written.of(IoClass::metadata))},
        {"other_written_bytes", "  other", bytes, above_block(total.written.of(IoClass::other))},
        {"discarded_bytes", "discarded", bytes, ledger_.discarded},
        {"requests", "requests", count, disks_.requests},
        {"flushes", "flushes", count, ledger_.flushes},
        {"commits", "journal commits", count, above_block(ledger_.commits)},
    };
  }

  void add_times() {
    const auto add = [&](std::string_view key, std::string_view label, Nanos spent) {
      profile_.layers.push_back(
          {fmt::format("{}_ns", key), std::string(label), time, above_block(spent)});
    };
    for (std::uint8_t layer = 0; layer < kLayers; ++layer) {
      add(name(Layer{layer}), name(Layer{layer}), calls_.layers[layer].sum());
    }
    add("flush", "of all: flushes", calls_.flush);
    add("others", "of all: others' I/O", calls_.others);
    for (const auto& [type, calls] : calls_.types)
      profile_.latencies.emplace(catalog_->texts[type], calls.latency);
    for (const auto& [device, type, stats] : disks_.entries()) {
      if (catalog_->devices[device].leaf)
        profile_.latencies[fmt::format("disk {}", name(type))].merge(stats->latency);
    }
  }

  const Catalog* catalog_ = nullptr;
  Ledger ledger_;
  CallStats calls_{0};
  DiskStats disks_{0};
  Profile profile_;
};

std::string_view beneath_mount_point(std::string_view path, const Profile& run) {
  for (auto folder = parent_of(path); folder.size() > 1; folder = parent_of(folder)) {
    if (run.mount_points.contains(folder)) return path.substr(folder.size());
  }
  return path;
}

// The files that only `run` has, by their paths beneath their mount points.
std::multimap<std::string_view, std::string_view> unmatched_files(const Profile& run,
                                                                  const Profile& other) {
  std::multimap<std::string_view, std::string_view> files;
  for (const auto& [path, bytes] : run.files) {
    if (!other.files.contains(path)) files.emplace(beneath_mount_point(path, run), path);
  }
  return files;
}

}  // namespace

Profile profile_of(const Pass& pass) { return Profiler().read(pass); }

std::map<std::string, Bytes> files_as_named_in(const Profile& a, const Profile& b) {
  std::map<std::string, Bytes> files = a.files;
  const auto only_in_a = unmatched_files(a, b);
  const auto only_in_b = unmatched_files(b, a);
  for (const auto& [tail, path] : only_in_a) {
    if (only_in_b.count(tail) != 1 || only_in_a.count(tail) != 1) continue;
    auto file = files.extract(std::string(path));
    file.key() = only_in_b.find(tail)->second;
    files.insert(std::move(file));
  }
  return files;
}

}  // namespace iopro
