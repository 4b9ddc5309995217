// `top` for scripts: text or JSON, one interval after another.
#include <unistd.h>

#include "exporters/format/json.h"
#include "exporters/views/top/overview.h"
#include "exporters/views/top/top.h"
#include "profiler-core/analysis/live/tally_meter.h"
#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"

namespace iopro::top {
namespace {

// A pipe that was closed is no error: its reader has seen enough.
void print_interval(std::string_view text) {
  try {
    write_all(STDOUT_FILENO, text, "standard output");
  } catch (const Error&) {
    if (reader_has_left(STDOUT_FILENO)) throw SeenEnough();
    throw;
  }
}

template <typename Meter, typename Render>
void print_each(const Reader& read, const TopOptions& options, Meter& meter, Render render) {
  std::int64_t printed = 0;
  InIntervals sink(options.intervals, meter, [&](const Interval& interval, const Catalog& catalog) {
    print_interval(render(interval, catalog));
    if (++printed == options.count) throw SeenEnough();
  });
  try {
    read(sink, {});
  } catch (const SeenEnough&) {
    return;
  }
}

}  // namespace

void print_batches(const Reader& read, const TopOptions& options) {
  constexpr std::size_t kUsualRows = 20;
  const std::size_t rows = options.report.top == 0 ? kUsualRows : options.report.top;
  TallyMeter meter({.by_file = options.view == View::files || options.view == View::folders});
  std::int64_t lost = 0;
  print_each(read, options, meter, [&](const Interval& interval, const Catalog& /*catalog*/) {
    const Tally tally = meter.take(interval);
    lost += interval.events_lost;
    const Sheet sheet{tally, Amounts::per_second, kAnyWidth};
    std::string text = title_of(sheet, options.is_live) + "  " + loss_of(interval, lost) + '\n';
    const auto add = [&](const std::vector<std::string>& lines) {
      for (const std::string& line : lines) text += line + '\n';
    };
    add(overview_of(sheet));
    if (options.view != View::devices) add(Listing(sheet, View::devices).lines(0, rows));
    add(Listing(sheet, options.view, options.order).lines(0, rows));
    return text + '\n';
  });
}

void print_json_lines(const Reader& read, const TopOptions& options) {
  ReportOptions wanted = options.report;
  wanted.section = section_of(options.view);
  RunningReport report(wanted);
  print_each(read, options, report.sink(), [&](const Interval& interval, const Catalog& catalog) {
    return render_json_line(report.take_page(interval, catalog));
  });
}

}  // namespace iopro::top
