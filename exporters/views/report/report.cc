#include "exporters/views/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "exporters/views/report/parts.h"
#include "profiler-core/analysis/background.h"
#include "profiler-core/error.h"

namespace iopro {
namespace report {

// A function from parts.h, with the aggregator that it needs, if any.
struct Part {
  std::shared_ptr<Aggregator> aggregator;
  std::function<void(Page&, const Findings&)> write;
};
using MakePart = Part (*)();

Part part_of(void (*write)(Page&, const Findings&)) { return {nullptr, write}; }

template <typename Input>
Part part_of(void (*write)(Page&, const Findings&, Input&)) {
  const auto input = std::make_shared<Input>();
  return {input, [=](Page& page, const Findings& found) { write(page, found, *input); }};
}

template <auto kWrite>
Part part() {
  return part_of(kWrite);
}

enum class Needs : std::uint8_t { block_layer, all_layers };

struct Section {
  ReportSection about;
  Needs needs;
  std::vector<MakePart> parts;
};

std::vector<Section> sections() {
  using enum Needs;
  std::vector<Section> table{
      {{"summary", "one screen (the default)"},
       block_layer,
       {part<write_totals>, part<write_levels>, part<write_programs>, part<write_services>,
        part<write_files>, part<write_folders>, part<write_cgroups>, part<write_throughput>,
        part<write_layers>, part<write_delays>, part<write_slowest>}},
      {{"health", "loss, gaps, anomalies and marks"}, block_layer, {part<write_health>}},
      {{"causes", "bytes by class, kind of block and route"},
       all_layers,
       {part<write_totals>, part<write_kinds>}},
      {{"levels", "amplification by file systems and by each stacked device"},
       all_layers,
       {part<write_levels>}},
      {{"processes", "bytes by program and by process"},
       block_layer,
       {part<write_programs>, part<write_processes>, part<write_services>}},
      {{"threads", "bytes by thread"}, block_layer, {part<write_threads>}},
      {{"tree", "bytes by process, with all its descendants"},
       all_layers,
       {part<write_process_tree>}},
      {{"users", "bytes by user ID"}, all_layers, {part<write_users>}},
      {{"cgroups", "bytes by cgroup"}, all_layers, {part<write_cgroups>}},
      {{"files", "bytes by file"}, all_layers, {part<write_files>}},
      {{"folders", "bytes by folder, with all that is under it"},
       all_layers,
       {part<write_folders>}},
      {{"extensions", "bytes by file name extension"}, all_layers, {part<write_extensions>}},
      {{"latency", "time by layer and by type of call; the slowest"},
       block_layer,
       {part<write_layers>, part<write_call_types>, part<write_percentiles>, part<write_slowest>}},
      {{"delays", "who was in whose way, by program and by cgroup"},
       all_layers,
       {part<write_delays>}},
      {{"stacks", "functions by disk bytes and by time; needs --stacks"},
       all_layers,
       {part<write_stacks>}},
      {{"marks", "totals from each mark to the next"}, all_layers, {part<write_marks>}},
      {{"cache", "page cache hits and readahead, by file"}, all_layers, {part<write_cache>}},
      {{"commits", "journal commits: why, how large, how slow"}, all_layers, {part<write_commits>}},
      {{"devices", "IOPS, bandwidth, percentiles, working set"},
       block_layer,
       {part<write_throughput>, part<write_percentiles>, part<write_working_sets>}},
      {{"phases", "btt's Q2G, G2I, I2D, D2C and Q2C; merges; seeks"},
       block_layer,
       {part<write_phases>, part<write_seeks>}},
      {{"histograms", "latency, size, queue depth and LBA"}, block_layer, {part<write_histograms>}},
      {{"timeline", "IOPS, bandwidth and latency over time"}, block_layer, {part<write_timeline>}},
      {{"duplicates", "repeated content, from fingerprints"}, all_layers, {part<write_duplicates>}},
  };
  Section all{{"all", "every section"}, block_layer, {}};
  for (const Section& section : std::span(table).subspan(1)) {
    for (const MakePart make : section.parts) {
      if (std::ranges::count(all.parts, make) == 0) all.parts.push_back(make);
    }
  }
  table.push_back(all);
  return table;
}

Section find_section(std::string_view wanted) {
  std::vector<std::string_view> names;
  for (const Section& section : sections()) {
    if (section.about.name == wanted) return section;
    names.push_back(section.about.name);
  }
  throw Error("no section '{}'; there are {}", wanted, fmt::join(names, ", "));
}

// One section's parts, and the aggregators that they read.
class SectionWriter {
 public:
  explicit SectionWriter(const ReportOptions& options) : options_(options) {
    for (const MakePart make : section_.parts) parts_.push_back(make());
    const std::array<MakePart, 3> by_path{part<write_files>, part<write_folders>,
                                          part<write_extensions>};
    if (std::ranges::find_first_of(section_.parts, by_path) == section_.parts.end()) {
      ledger_.leave_out_paths();
    }
  }

  std::vector<Aggregator*> aggregators() {
    std::vector<Aggregator*> needed{&ledger_, &calls_, &disks_};
    for (const Part& each : parts_) {
      if (each.aggregator) needed.push_back(each.aggregator.get());
    }
    return needed;
  }

  void write(Page& page, const Catalog& catalog, const Summary& summary, Nanos from = kNone) {
    const Findings found{options_, catalog, summary, ledger_, calls_,
                         disks_,   rows(3), brief_,  from};
    write_heading(page, found);
    if (!found.has_causes() && section_.needs == Needs::all_layers) {
      page.say(fmt::format("The {} section needs a recording made by IOPro.", options_.section));
    }
    for (const Part& each : parts_) each.write(page, found);
  }

 private:
  std::size_t rows(std::size_t if_brief) const {
    constexpr std::size_t kUsual = 20;
    if (options_.top != 0) return options_.top;
    return brief_ ? if_brief : kUsual;
  }

  ReportOptions options_;
  Section section_ = find_section(options_.section);
  bool brief_ = options_.section == "summary";
  Ledger ledger_;
  CallStats calls_{rows(5)};
  DiskStats disks_{rows(5)};
  std::vector<Part> parts_;
};

}  // namespace report

std::vector<ReportSection> report_sections() {
  std::vector<ReportSection> list;
  for (const report::Section& section : report::sections()) list.push_back(section.about);
  return list;
}

Page make_report(const Pass& pass, const ReportOptions& options) {
  report::SectionWriter writer(options);
  Page page;
  aggregate(pass, writer.aggregators(), [&](const Catalog& catalog, const Summary& summary) {
    writer.write(page, catalog, summary);
  });
  return page;
}

struct RunningReport::State {
  explicit State(const ReportOptions& options) : writer(options) {}

  report::SectionWriter writer;
  Aggregators aggregators{writer.aggregators()};
};

RunningReport::RunningReport(const ReportOptions& options)
    : state_(std::make_unique<State>(options)) {}

RunningReport::~RunningReport() = default;

Aggregators& RunningReport::sink() { return state_->aggregators; }

Page RunningReport::take_page(const Interval& interval, const Catalog& catalog) {
  const TraceInfo& info = catalog.info;
  const Nanos start = interval.start - info.start;
  const Summary summary{.end = interval.end,
                        .stats = {{"events_lost", interval.events_lost},
                                  {"inside_gap", interval.has_gap && interval.events_lost == 0}}};
  Page page;
  page.field("start_ns", Value::moment(start));
  page.field("start_realtime_ns",
             Value::id(info.start_realtime == kNone ? kNone : info.start_realtime + start));
  sink().finish(summary);
  state_->writer.write(page, catalog, summary, interval.start);
  sink().reset();
  return page;
}

}  // namespace iopro
