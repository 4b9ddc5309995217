// What the leaf disks did in each interval.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/parts.h"

namespace iopro::report {

void write_timeline(Page& page, const Findings& found, ActivityOverTime& activity) {
  auto [start, step, cells] = activity.intervals.rows(static_cast<std::int64_t>(found.top));
  Bytes busiest = 0;
  for (const Activity& cell : cells) busiest = std::max(busiest, cell.read + cell.written);
  page.field("interval_ns", Value::time(step));
  auto& table =
      page.table("timeline", fmt::format("Requests completed in each {}", show_time(step)),
                 {{"start_ns", "from"},
                  {"requests", ""},
                  {"read_bytes", ""},
                  {"written_bytes", ""},
                  {"iops", "IOPS"},
                  {"", "read"},
                  {"", "written"},
                  {"flushes", "flushes"},
                  {"mean_ns", "mean"},
                  {"max_ns", "max"},
                  {"", " ", Align::left}});
  for (const Activity& cell : cells) {
    table.add({Value::moment(start).shown_as(fmt::format("{}s", static_cast<double>(start) / 1e9)),
               Value::count(cell.requests), Value::size(cell.read), Value::size(cell.written),
               Value::count_rate(cell.requests, step), Value::size_rate(cell.read, step),
               Value::size_rate(cell.written, step), Value::count(cell.flushes),
               Value::time(cell.timed == 0 ? kNone : cell.latency / cell.timed),
               Value::time(cell.longest), Value::bar(cell.read + cell.written, busiest, 6)});
    start += step;
  }
}

}  // namespace iopro::report
