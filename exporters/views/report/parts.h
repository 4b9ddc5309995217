// The parts that a report's sections are made of. Each puts what the analysis found onto the page.
#pragma once

#include "exporters/views/report/report.h"
#include "profiler-core/analysis/activity.h"
#include "profiler-core/analysis/annotations.h"
#include "profiler-core/analysis/between_marks.h"
#include "profiler-core/analysis/block_phases.h"
#include "profiler-core/analysis/cache_stats.h"
#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/commit_stats.h"
#include "profiler-core/analysis/delay_stats.h"
#include "profiler-core/analysis/disk_stats.h"
#include "profiler-core/analysis/duplicates.h"
#include "profiler-core/analysis/ledger.h"
#include "profiler-core/analysis/levels.h"
#include "profiler-core/analysis/seeks.h"
#include "profiler-core/analysis/stack_stats.h"
#include "profiler-core/analysis/working_set.h"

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
  std::size_t top;     // how many rows a ranking has
  bool brief;          // this is the summary, which has to fit on one screen
  Nanos from = kNone;  // where the page begins, if it is about one interval of the trace

  bool has_causes() const { return catalog.info.source.tells_causes; }
  Value device(DeviceId id) const { return Value::name(catalog.devices[id].name); }
  Value text(TextId id) const { return Value::name(catalog.texts[id]); }
  Value moment(Nanos time) const {
    return time == kNone ? Value{} : Value::moment(time - catalog.info.start);
  }
};

void write_heading(Page& page, const Findings& found);
void write_totals(Page& page, const Findings& found);
void write_kinds(Page& page, const Findings& found);

void write_programs(Page& page, const Findings& found);
void write_processes(Page& page, const Findings& found);
void write_threads(Page& page, const Findings& found);
void write_users(Page& page, const Findings& found);
void write_process_tree(Page& page, const Findings& found);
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

// Each of these needs an aggregator of its own, which runs only if its section was asked for.
void write_health(Page& page, const Findings& found, Annotations& annotations);
void write_levels(Page& page, const Findings& found, Levels& levels);
void write_marks(Page& page, const Findings& found, BetweenMarks& marks);
void write_delays(Page& page, const Findings& found, DelayStats& delays);
void write_stacks(Page& page, const Findings& found, StackStats& stacks);
void write_cache(Page& page, const Findings& found, CacheStats& cache);
void write_commits(Page& page, const Findings& found, CommitStats& commits);
void write_working_sets(Page& page, const Findings& found, WorkingSets& sets);
void write_phases(Page& page, const Findings& found, BlockPhases& block);
void write_seeks(Page& page, const Findings& found, SeekStats& seeks);
void write_histograms(Page& page, const Findings& found, ActivityByLba& by_lba);
void write_timeline(Page& page, const Findings& found, ActivityOverTime& activity);
void write_duplicates(Page& page, const Findings& found, Duplicates& duplicates);

}  // namespace iopro::report
