#include "exporters/html/run.h"

#include "exporters/html/findings.h"
#include "exporters/html/flame.h"
#include "exporters/html/sums.h"
#include "exporters/views/explain/subjects.h"
#include "exporters/views/report/completeness.h"
#include "profiler-core/analysis/slow_excerpt.h"

namespace iopro::html {
namespace {

constexpr std::size_t kSheetRows = 20;
constexpr std::size_t kMostAnnotations = 500;

// Takes evenly spaced rows if there are too many.
template <typename Row, typename Convert>
Json some_of(const std::vector<Row>& rows, Convert convert) {
  Json list = Json::array();
  const std::size_t stride = (rows.size() + kMostAnnotations - 1) / kMostAnnotations;
  for (std::size_t index = 0; index < rows.size(); index += stride) {
    list.push_back(convert(rows[index]));
  }
  return list;
}

// The most in each interval. A level holds until the next one.
Json dirty_levels(const UsageOverTime& over_time) {
  Json levels = Json::array();
  Bytes level = 0;
  for (const UsageOverTime::Interval& interval : over_time.intervals()) {
    levels.push_back(std::max(level, interval.most_dirty));
    if (interval.last_dirty != kNone) level = interval.last_dirty;
  }
  return levels;
}

Json slow_entry(const Page& page, Sums::Rows rows) {
  const auto words = [&](std::string_view key) { return field_of(page, key).text(); };
  const auto number = [&](std::string_view key) {
    return std::get<std::int64_t>(field_of(page, key).datum);
  };
  const bool is_call = is_known(field_of(page, "syscall_id"));
  const Value verdict = field_of(page, "verdict");
  return {{"id", number(is_call ? "syscall_id" : "request_id")},
          {"start", number("start_ns")},
          {"duration", number("duration_ns")},
          {"time", number(is_call ? "storage_ns" : "duration_ns")},
          {"type", words("type")},
          {"who", words(is_call ? "comm" : "submitter")},
          {"what", words(is_call ? "path" : "device")},
          {"verdict", is_known(verdict) ? std::get<std::string>(verdict.datum) : ""},
          {"rows", {rows.program, rows.process, rows.cgroup, rows.file, rows.folder, rows.disk}},
          {"sheet", sheet_of(page)}};
}

// A base class, as the Tee needs its sink to exist first.
class RunParts {
 protected:
  RunParts(Origin origin, std::function<void(RunData)> use)
      : aggregators_(
            {&ledger_, &calls_, &disks_, &delays_, &stacks_, &annotations_, &over_time_, &excerpt_},
            [this, use = std::move(use)](const Catalog& catalog, const Summary& summary) {
              use(describe(catalog, summary));
            }),
        origin_(std::move(origin)) {}

  Sink* sink() { return &aggregators_; }

 private:
  RunData describe(const Catalog& catalog, const Summary& summary) {
    const ReportOptions options{.filtered = origin_.filtered,
                                .invocation = {.trace = origin_.name}};
    const report::Findings found{options, catalog, summary,    ledger_,
                                 calls_,  disks_,  kSheetRows, /*brief=*/false};
    Sums sums(ledger_, over_time_);
    RunData data;
    Json& run = data.json;
    run = {{"name", display_text(origin_.name)},
           {"host", display_text(catalog.info.host)},
           {"kernel", display_text(catalog.info.kernel)},
           {"hasCauses", found.has_causes()},
           {"complete", what_is_missing(catalog, summary, ledger_, disks_).empty()},
           {"slowAreCalls", !calls_.types.empty()}};
    sums.write(data);
    run["time"] = describe_time(catalog.info);
    Page delays;
    report::write_delays(delays, found, delays_);
    run["sheets"] = report_sheets(found);
    run["sheets"]["delays"] = sheet_of(delays);
    run["frames"] = flame_frames(stacks_);
    const std::vector<Page> slowest = explain_slowest(sums, run["slowest"]);
    run["findings"] = headline_findings(found, delays, slowest.empty() ? nullptr : slowest.data());
    return data;
  }

  Json describe_time(const TraceInfo& info) const {
    const Json marks = some_of(annotations_.marks, [&](const Mark& mark) {
      return Json{{"time", info.since_start(mark.time)}, {"text", display_text(mark.text)}};
    });
    const Json gaps = some_of(annotations_.gaps, [&](const Gap& gap) {
      return Json{{"start", info.since_start(gap.start)},
                  {"end", gap.end == kNone ? Json() : Json(info.since_start(gap.end))},
                  {"reason", name(gap.reason)}};
    });
    return {{"start", over_time_.start()},
            {"step", over_time_.step()},
            {"dirty", dirty_levels(over_time_)},
            {"marks", marks},
            {"gaps", gaps}};
  }

  // Parts of `iopro report`, as they are.
  static Json report_sheets(const report::Findings& found) {
    const auto sheet = [&](auto... parts) {
      Page page;
      (parts(page, found), ...);
      return sheet_of(page);
    };
    return {{"heading", sheet(report::write_heading)},
            {"totals", sheet(report::write_totals, report::write_kinds)},
            {"layers", sheet(report::write_layers, report::write_call_types)},
            {"devices", sheet(report::write_throughput, report::write_percentiles)}};
  }

  // The pages of `iopro explain`, the slowest first. Each also gets an entry in `entries`.
  std::vector<Page> explain_slowest(const Sums& sums, Json& entries) const {
    entries = Json::array();
    std::vector<Page> pages;
    if (excerpt_.subjects() == 0) return pages;
    // The page's reader may not have the trace, so it suggests no commands.
    const ExplainOptions options{.subjects = {.slowest = excerpt_.subjects()},
                                 .invocation = {.repeatable = false}};
    const Pass excerpt = [this](Sink& sink) { excerpt_.replay(sink); };
    // A filter holds back what others caused, which an explanation needs.
    const bool is_enough = excerpt_.is_whole() && !origin_.filtered;
    gather_evidence(excerpt, is_enough || !origin_.whole ? excerpt : origin_.whole,
                    options.subjects, [&](const Evidence& evidence, const Catalog& catalog) {
                      const explanation::Context context{options, evidence, catalog};
                      for (const CallEvidence& call : evidence.calls) {
                        pages.push_back(explanation::explain_call(call, context));
                        entries.push_back(slow_entry(pages.back(), sums.rows_of(call.row)));
                      }
                      for (const RequestId id : evidence.chosen_requests) {
                        const RequestEvidence& request = evidence.requests.at(id);
                        pages.push_back(explanation::explain_request(request, context));
                        entries.push_back(slow_entry(pages.back(), sums.rows_of(request.row)));
                      }
                    });
    return pages;
  }

 protected:
  Ledger ledger_;
  CallStats calls_{0};
  DiskStats disks_{0};
  DelayStats delays_;
  StackStats stacks_;
  Annotations annotations_;
  UsageOverTime over_time_;
  SlowExcerpt excerpt_{SlowExcerpt::Limits{}};
  Aggregators aggregators_;
  Origin origin_;
};

class RunReader final : private RunParts, public Tee {
 public:
  RunReader(const Origin& origin, std::function<void(RunData)> use)
      : RunParts(origin, std::move(use)), Tee({sink()}) {}

  // These rows are many, and few of the aggregators want them.
  void wait(const Wait& row) override { excerpt_.wait(row); }
  void phase(const Phase& row) override { excerpt_.phase(row); }
  void cache_op(const CacheOp& row) override { ledger_.cache_op(row); }
  void dirty_level(Nanos time, Bytes dirty) override { over_time_.dirty_level(time, dirty); }
  void delay(const Delay& row) override {
    delays_.delay(row);
    excerpt_.delay(row);
  }
};

}  // namespace

std::unique_ptr<Sink> make_run_reader(const Origin& origin, std::function<void(RunData)> use) {
  return std::make_unique<RunReader>(origin, std::move(use));
}

}  // namespace iopro::html
