// What the trace is, and whether it can be trusted.
#include <fmt/format.h>

#include "exporters/common/units.h"
#include "exporters/views/report/completeness.h"
#include "exporters/views/report/parts.h"
#include "profiler-core/io/text.h"

namespace iopro::report {
namespace {

void write_identity(Page& page, const Findings& found) {
  const TraceInfo& info = found.catalog.info;
  const Nanos duration = std::max<Nanos>(0, found.summary.end - info.start);
  page.fact("trace", Value::name(found.options.invocation.trace));
  page.fact("source", Value::name(info.source.name));
  page.fact("host", Value::name(info.host));
  page.fact("kernel", Value::name(info.kernel));
  page.fact("duration_ns", Value::time(duration));
  page.fact("filtered", Value::flag(found.options.filtered));
  page.fact("calls", Value::count(found.ledger.total.calls));
  page.fact("requests", Value::count(found.disks.requests));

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
  const Bytes unknown = !found.has_causes() ? 0 : found.ledger.bytes_via(Via::unknown);
  const Bytes earlier = found.ledger.bytes_via(Via::before_recording);
  const Bytes dirty = summary.stat("bytes_still_dirty");
  const std::vector<std::string> faults =
      what_is_missing(found.catalog, summary, found.ledger, found.disks);
  page.fact("complete", Value::flag(faults.empty()));
  auto& missing = page.grid("missing", "", {{"text", ""}});
  missing.hide();
  for (const std::string& fault : faults) missing.add({Value::name(fault)});
  page.fact("events_lost", Value::count(lost));
  page.fact("unknown_bytes", !found.has_causes() ? Value{} : Value::size(unknown));
  page.fact("still_dirty_bytes", !found.has_causes() ? Value{} : Value::size(dirty));
  page.fact("still_dirty_metadata",
            !found.has_causes() ? Value{} : Value::count(summary.stat("metadata_still_dirty")));
  page.fact("before_recording_bytes", !found.has_causes() ? Value{} : Value::size(earlier));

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

class Health : public GatheringPart<> {
 public:
  void gap(const Gap& row) override { gaps_.push_back(row); }
  void mark(const Mark& row) override { marks_.push_back(row); }

  void write(Page& page, const Findings& found) override {
    const TraceInfo& info = found.catalog.info;
    if (!info.kernel.empty()) {
      page.say(printable(fmt::format("Recorded on {}: Linux {}, {}, {}; clock: {}.", info.host,
                                     info.kernel, info.machine, show_count(info.cpus, "CPU"),
                                     found.summary.clock)));
    }
    auto& stats = page.grid("stats", "", {{"name", "counter", Align::left}, {"value", "value"}});
    for (const Stat& stat : found.summary.stats) {
      if (stat.value != 0 || stat.name.starts_with("events_")) {
        stats.add({Value::name(stat.name), Value::count(stat.value)});
      }
    }
    auto& gaps = page.grid("gaps", "Gaps, which no link crosses",
                           {{"start_ns", "from"},
                            {"end_ns", "to"},
                            {"reason", "reason", Align::left},
                            {"lost", "events lost"}});
    for (const Gap& row : gaps_) {
      gaps.add({found.moment(row.start), found.moment(row.end), Value::name(name(row.reason)),
                row.lost == kNone ? Value{} : Value::count(row.lost)});
    }
    auto& marks = page.grid("marks", "", {{"time_ns", "at"}, {"text", "mark", Align::name}});
    for (const Mark& row : marks_) marks.add({found.moment(row.time), Value::name(row.text)});
    auto& notes = page.grid("notes", "", {{"text", ""}});
    notes.hide();  // people have them on standard error
    for (const std::string& note : found.summary.notes) notes.add({Value::name(note)});
  }

 private:
  std::vector<Gap> gaps_;
  std::vector<Mark> marks_;
};

}  // namespace

void write_heading(Page& page, const Findings& found) {
  write_identity(page, found);
  write_verdict(page, found);
}

std::unique_ptr<Part> make_health() { return std::make_unique<Health>(); }

}  // namespace iopro::report
