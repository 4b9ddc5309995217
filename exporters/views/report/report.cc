#include "exporters/views/report/report.h"

#include <fmt/format.h>

#include <algorithm>

#include "exporters/views/report/parts.h"
#include "profiler-core/error.h"

namespace iopro {
namespace {

using namespace report;
using MakePart = std::unique_ptr<Part> (*)();

template <void (*kWrite)(Page&, const Findings&)>
std::unique_ptr<Part> plain() {
  struct Plain : Part {
    void write(Page& page, const Findings& found) override { kWrite(page, found); }
  };
  return std::make_unique<Plain>();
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
       {plain<write_totals>, plain<write_programs>, plain<write_services>, plain<write_files>,
        plain<write_folders>, plain<write_cgroups>, plain<write_throughput>, plain<write_layers>,
        plain<write_slowest>}},
      {{"health", "loss, gaps, anomalies and marks"}, block_layer, {make_health}},
      {{"causes", "bytes by class, kind of block and route"},
       all_layers,
       {plain<write_totals>, plain<write_kinds>}},
      {{"processes", "bytes by program and by process"},
       block_layer,
       {plain<write_programs>, plain<write_processes>, plain<write_services>}},
      {{"cgroups", "bytes by cgroup"}, all_layers, {plain<write_cgroups>}},
      {{"files", "bytes by file"}, all_layers, {plain<write_files>}},
      {{"folders", "bytes by folder, with all that is under it"},
       all_layers,
       {plain<write_folders>}},
      {{"extensions", "bytes by file name extension"}, all_layers, {plain<write_extensions>}},
      {{"latency", "time by layer and by type of call; the slowest"},
       block_layer,
       {plain<write_layers>, plain<write_call_types>, plain<write_percentiles>,
        plain<write_slowest>}},
      {{"cache", "page cache hits and readahead, by file"}, all_layers, {make_cache}},
      {{"commits", "journal commits: why, how large, how slow"}, all_layers, {make_commits}},
      {{"devices", "IOPS, bandwidth, percentiles, working set"},
       block_layer,
       {plain<write_throughput>, plain<write_percentiles>, make_working_set}},
      {{"phases", "btt's Q2G, G2I, I2D, D2C and Q2C; merges; seeks"},
       block_layer,
       {make_phases, make_seeks}},
      {{"histograms", "latency, size, queue depth and LBA"}, block_layer, {make_histograms}},
      {{"timeline", "IOPS, bandwidth and latency over time"}, block_layer, {make_timeline}},
      {{"duplicates", "repeated content, from fingerprints"}, all_layers, {make_duplicates}},
  };
  Section all{{"all", "every section"}, block_layer, {}};
  for (const Section& section : std::span(table).subspan(1)) {
    for (const MakePart part : section.parts) {
      if (std::ranges::count(all.parts, part) == 0) all.parts.push_back(part);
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

// Comes last among the sinks, and writes while the catalog still lives.
class Writer : public Sink {
 public:
  Writer(const ReportOptions& options, Page& page)
      : options_(options), page_(page), section_(find_section(options.section)) {
    for (const MakePart make : section_.parts) parts_.push_back(make());
  }

  std::vector<Sink*> sinks() {
    std::vector<Sink*> all{&ledger_, &calls_, &disks_};
    for (const auto& part : parts_) {
      if (part->sink() != nullptr) all.push_back(part->sink());
    }
    all.push_back(this);
    return all;
  }

  void begin(const Catalog& catalog) override { catalog_ = &catalog; }

  void finish(const Summary& summary) override {
    const Findings found{options_, *catalog_, summary, ledger_, calls_, disks_, rows(3), brief()};
    write_heading(page_, found);
    if (!found.has_causes() && section_.needs == Needs::all_layers) {
      page_.say(fmt::format("The {} section needs a recording made by IOPro.", options_.section));
    }
    for (const auto& part : parts_) part->write(page_, found);
  }

 private:
  bool brief() const { return options_.section == "summary"; }
  std::size_t rows(std::size_t if_brief) const {
    constexpr std::size_t kUsual = 20;
    if (options_.top != 0) return options_.top;
    return brief() ? if_brief : kUsual;
  }

  const ReportOptions& options_;
  Page& page_;
  Section section_;
  const Catalog* catalog_ = nullptr;
  Ledger ledger_;
  CallStats calls_{rows(5)};
  DiskStats disks_{rows(5)};
  std::vector<std::unique_ptr<Part>> parts_;
};

}  // namespace

std::vector<ReportSection> report_sections() {
  std::vector<ReportSection> list;
  for (const Section& section : sections()) list.push_back(section.about);
  return list;
}

Page make_report(const Pass& pass, const ReportOptions& options) {
  Page page;
  Writer writer(options, page);
  Tee tee(writer.sinks());
  pass(tee);
  return page;
}

}  // namespace iopro
