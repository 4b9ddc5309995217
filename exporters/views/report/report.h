// `iopro report`: one screen about a trace, and sections that go deeper.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "exporters/format/invocation.h"
#include "exporters/format/page.h"
#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/live/intervals.h"

namespace iopro {

struct ReportOptions {
  std::string section = "summary";
  std::size_t top = 0;  // rows in each ranking; 0 leaves it to the section
  bool filtered = false;
  Invocation invocation;
};

struct ReportSection {
  std::string_view name;
  std::string_view help;
};

std::vector<ReportSection> report_sections();

// Makes one pass, which should hand on only the matching shares. Throws Error for a section that
// does not exist.
Page make_report(const Pass& pass, const ReportOptions& options);

// The same report, for one interval after another.
class RunningReport {
 public:
  explicit RunningReport(const ReportOptions& options);
  ~RunningReport();

  Aggregators& sink();
  // About the rows since the last page.
  Page take_page(const Interval& interval, const Catalog& catalog);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace iopro
