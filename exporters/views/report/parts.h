// The parts that a report's sections are made of.
#pragma once

#include <memory>

#include "exporters/views/report/call_stats.h"
#include "exporters/views/report/disk_stats.h"
#include "exporters/views/report/ledger.h"
#include "exporters/views/report/report.h"

namespace iopro::report {

using Align = Page::Align;

// What every part may use, once the whole trace has been read.
struct Findings {
  const ReportOptions& options;
  const Catalog& catalog;
  const Summary& summary;
  const Ledger& ledger;
  const CallStats& calls;
  const DiskStats& disks;
  std::size_t top;
  bool brief;  // it is part of the one screen

  bool has_causes() const { return catalog.info.source.tells_causes; }
  Value device(DeviceId id) const { return Value::name(catalog.devices[id].name); }
  Value text(TextId id) const { return Value::name(catalog.texts[id]); }
  Value moment(Nanos time) const {
    return time == kNone ? Value{} : Value::moment(time - catalog.info.start);
  }
};

class Part {
 public:
  virtual ~Part() = default;
  // Of a part that needs more than the Findings, which cost little to gather.
  virtual Sink* sink() { return nullptr; }
  virtual void write(Page& page, const Findings& found) = 0;
};

template <typename Base = Sink>
class GatheringPart : public Part, public Base {
 public:
  Sink* sink() override { return this; }
};

void write_heading(Page& page, const Findings& found);
void write_totals(Page& page, const Findings& found);
void write_kinds(Page& page, const Findings& found);

void write_programs(Page& page, const Findings& found);
void write_processes(Page& page, const Findings& found);
void write_cgroups(Page& page, const Findings& found);
void write_services(Page& page, const Findings& found);
void write_files(Page& page, const Findings& found);
void write_folders(Page& page, const Findings& found);
void write_extensions(Page& page, const Findings& found);

void write_layers(Page& page, const Findings& found);
void write_call_types(Page& page, const Findings& found);
void write_slowest(Page& page, const Findings& found);
void write_throughput(Page& page, const Findings& found);
void write_percentiles(Page& page, const Findings& found);

std::unique_ptr<Part> make_health();
std::unique_ptr<Part> make_cache();
std::unique_ptr<Part> make_commits();
std::unique_ptr<Part> make_working_set();
std::unique_ptr<Part> make_phases();
std::unique_ptr<Part> make_seeks();
std::unique_ptr<Part> make_histograms();
std::unique_ptr<Part> make_timeline();
std::unique_ptr<Part> make_duplicates();

}  // namespace iopro::report
