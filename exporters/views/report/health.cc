// What the trace is, and whether it can be trusted.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/completeness.h"
#include "exporters/views/report/parts.h"
#include "profiler-core/io/text.h"

namespace iopro::report {
namespace {

void write_identity(Page& page, const Findings& found) {
  const TraceInfo& info = found.catalog.info;
  const Nanos duration = info.since_start(found.summary.end) - info.since_start(found.from);
  page.field("trace", Value::name(found.options.invocation.trace));
  page.field("source", Value::name(info.source.name));
  page.field("host", Value::name(info.host));
  page.field("kernel", Value::name(info.kernel));
  page.field("duration_ns", Value::time(duration));
  page.field("filtered", Value::flag(found.options.filtered));
  page.field("calls", Value::count(found.ledger.total.calls));
  page.field("requests", Value::count(found.disks.requests));

  std::string line =
      fmt::format("{}: {}{}", printable(found.options.invocation.trace), show_time(duration),
                  found.options.filtered ? "; filtered to " : ", ");
  if (found.has_causes()) line += show_count(found.ledger.total.calls, "call") + ", ";
  line += show_count(found.disks.requests, "request");
  if (found.disks.failed > 0) line += fmt::format(" ({} FAILED)", show_count(found.disks.failed));
  page.say(line);
}

void write_verdict(Page& page, const Findings& found) {
  const Summary& summary = found.summary;
  const std::int64_t lost = summary.stat("events_lost");
  const Bytes unknown = found.has_causes() ? found.ledger.bytes_via(Via::unknown) : 0;
  const Bytes earlier = found.ledger.bytes_via(Via::before_recording);
  const Bytes dirty = summary.stat("bytes_still_dirty");
  const std::vector<std::string> faults =
      what_is_missing(found.catalog, summary, found.ledger, found.disks);
  page.field("complete", Value::flag(faults.empty()));
  auto& missing = page.table("missing", "", {{"text", ""}});
  missing.for_people = false;
  for (const std::string& fault : faults) missing.add({Value::name(fault)});
  page.field("events_lost", Value::count(lost));
  page.field("unknown_bytes", found.has_causes() ? Value::size(unknown) : Value{});
  const bool knows_dirty = found.has_causes() && found.from == kNone;
  page.field("still_dirty_bytes", knows_dirty ? Value::size(dirty) : Value{});
  page.field("still_dirty_metadata",
             knows_dirty ? Value::count(summary.stat("metadata_still_dirty")) : Value{});
  page.field("before_recording_bytes", found.has_causes() ? Value::size(earlier) : Value{});

  if (!faults.empty()) {
    page.say(fmt::format("Incomplete: {}.", fmt::join(faults, "; ")));
  } else if (found.has_causes()) {
    page.say("Complete: no events lost, no bytes of unknown cause, nothing still dirty.");
  }
  if (earlier > 0)
    page.say(portion_of_disk_bytes(earlier, found.ledger) +
             " were already dirty when recording began.");
  if (!found.has_causes()) {
    page.say("blktrace sees only the block layer: no calls, files, cache or true owners.");
  }
}

}  // namespace

void write_heading(Page& page, const Findings& found) {
  write_identity(page, found);
  write_verdict(page, found);
}

void write_health(Page& page, const Findings& found, Annotations& annotations) {
  const TraceInfo& info = found.catalog.info;
  if (!info.kernel.empty()) {
    page.say(printable(fmt::format("Recorded on {}: Linux {}, {}, {}; clock: {}.", info.host,
                                   info.kernel, info.machine, show_count(info.cpus, "CPU"),
                                   found.summary.clock)));
  }
  auto& stats = page.table("stats", "", {{"name", "counter", Align::left}, {"value", "value"}});
  for (const Stat& stat : found.summary.stats) {
    if (stat.value != 0 || stat.name.starts_with("events_")) {
      stats.add({Value::name(stat.name), Value::count(stat.value)});
    }
  }
  auto& gaps = page.table("gaps", "Gaps, which no link crosses",
                          {{"start_ns", "from"},
                           {"end_ns", "to"},
                           {"reason", "reason", Align::left},
                           {"lost", "events lost"}});
  for (const Gap& row : annotations.gaps) {
    gaps.add({found.moment(row.start), found.moment(row.end), Value::name(name(row.reason)),
              row.lost == kNone ? Value{} : Value::count(row.lost)});
  }
  auto& marks = page.table("marks", "", {{"time_ns", "at"}, {"text", "mark", Align::name}});
  for (const Mark& row : annotations.marks)
    marks.add({found.moment(row.time), Value::name(row.text)});
  auto& notes = page.table("notes", "", {{"text", ""}});
  notes.for_people = false;  // people have them on standard error
  for (const std::string& note : found.summary.notes) notes.add({Value::name(note)});
}

}  // namespace iopro::report
