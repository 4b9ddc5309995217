// Each disk's rates, percentiles and working set.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

Value percentile(const Histogram& times, double percent) {
  return times.count() == 0 ? Value{} : Value::time(times.percentile(percent));
}

}  // namespace

void write_throughput(Page& page, const Findings& found) {
  const Nanos time = found.disks.active_time();
  const auto if_brief = [&](const char* heading) { return found.brief ? heading : ""; };
  const auto if_full = [&](const char* heading) { return found.brief ? "" : heading; };
  page.field("active_ns", Value::time(time));
  auto& table = page.table(
      "devices",
      found.brief
          ? ""
          : fmt::format("Rates over the {} from the first I/O to the last", show_time(time)),
      {{"device", "device", Align::name},
       {"leaf", ""},
       {"type", "type", Align::left},
       {"requests", "count"},
       {"bytes", "size"},
       {"iops", "IOPS"},
       {"bytes_per_second", if_full("bandwidth")},
       {"mean_bytes", if_full("mean size")},
       {"failed", if_full("failed")},
       {"p50_ns", if_brief("p50")},
       {"p99_ns", if_brief("p99")},
       {"max_ns", if_brief("max")}});
  // With calls to show, the summary has no room for this.
  if (found.brief && !found.calls.types.empty()) table.for_people = false;
  for (const auto& [device, type, stats] : found.disks.entries()) {
    const Histogram& sizes = stats->size;
    table.add({found.device(device), Value::flag(found.catalog.devices[device].leaf),
               Value::name(name(type)), Value::count(sizes.count()), Value::size(sizes.sum()),
               Value::count_rate(sizes.count(), time), Value::size_rate(sizes.sum(), time),
               Value::size(sizes.sum() / sizes.count()), Value::count(stats->failed),
               percentile(stats->latency, 50), percentile(stats->latency, 99),
               percentile(stats->latency, 100)});
  }
}

void write_percentiles(Page& page, const Findings& found) {
  auto& table = page.table("percentiles", "Latency of requests, from being queued to completion",
                           {{"device", "device", Align::name},
                            {"type", "type", Align::left},
                            {"requests", ""},
                            {"mean_ns", ""},
                            {"min_ns", "min"},
                            {"p50_ns", "p50"},
                            {"p90_ns", "p90"},
                            {"p99_ns", "p99"},
                            {"p99_9_ns", "p99.9"},
                            {"p99_99_ns", "p99.99"},
                            {"max_ns", "max"}});
  for (const auto& [device, type, stats] : found.disks.entries()) {
    const Histogram& times = stats->latency;
    if (times.count() == 0) continue;
    std::vector<Value> row{found.device(device), Value::name(name(type)),
                           Value::count(times.count()), Value::number(times.mean())};
    for (const double percent : {0.0, 50.0, 90.0, 99.0, 99.9, 99.99, 100.0}) {
      row.push_back(Value::short_time(times.percentile(percent)));
    }
    table.add(std::move(row));
  }
}

void write_working_sets(Page& page, const Findings& found, WorkingSets& sets) {
  auto& table = page.table("working_sets",
                           "Working set: each sector counts once, however often it was touched",
                           {{"device", "device", Align::name},
                            {"read_bytes", "read"},
                            {"written_bytes", "written"},
                            {"bytes", "either"},
                            {"share_of_disk", "of the disk"},
                            {"touches", "touches each"}});
  for (const auto& [device, read, written, either, transferred] : sets.rows()) {
    table.add({found.device(device), Value::size(read), Value::size(written), Value::size(either),
               Value::share(either, std::max<Bytes>(0, found.catalog.devices[device].size)),
               Value::ratio(transferred, either)});
  }
}

}  // namespace iopro::report
