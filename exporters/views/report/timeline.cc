// What the leaf disks did in each interval.
#include <fmt/format.h>

#include "exporters/common/units.h"
#include "exporters/views/report/bins.h"
#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

struct Interval {
  std::int64_t requests = 0;
  std::int64_t flushes = 0;
  Bytes read = 0;
  Bytes written = 0;
  std::int64_t timed = 0;
  Nanos latency = 0;
  Nanos longest = kNone;

  Interval& operator+=(const Interval& more) {
    requests += more.requests;
    flushes += more.flushes;
    read += more.read;
    written += more.written;
    timed += more.timed;
    latency += more.latency;
    longest = std::max(longest, more.longest);
    return *this;
  }
};

class Timeline : public GatheringPart<TransferSink> {
 public:
  void write(Page& page, const Findings& found) override {
    auto [start, step, cells] = intervals_.rows(static_cast<std::int64_t>(found.top));
    Bytes busiest = 0;
    for (const Interval& cell : cells) busiest = std::max(busiest, cell.read + cell.written);
    page.fact("interval_ns", Value::time(step));
    auto& grid =
        page.grid("timeline", fmt::format("Requests completed in each {}", show_time(step)),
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
    for (const Interval& cell : cells) {
      grid.add({Value::moment(start).shown_as(fmt::format("{}s", static_cast<double>(start) / 1e9)),
                Value::count(cell.requests), Value::size(cell.read), Value::size(cell.written),
                Value::count_rate(cell.requests, step), Value::size_rate(cell.read, step),
                Value::size_rate(cell.written, step), Value::count(cell.flushes),
                Value::time(cell.timed == 0 ? kNone : cell.latency / cell.timed),
                Value::time(cell.longest), Value::bar(cell.read + cell.written, busiest, 6)});
      start += step;
    }
  }

 private:
  void transfer(const Transfer& row) override {
    const Extent& extent = row.extent;
    if (!catalog().devices[extent.device].leaf) return;
    const Nanos time = std::max(row.start, row.end) - catalog().info.start;
    intervals_.at(std::max<Nanos>(time, 0)) +=
        {.requests = 1,
         .flushes = extent.type == IoType::flush ? 1 : 0,
         .read = extent.type == IoType::read ? extent.size : 0,
         .written = is_write(extent.type) ? extent.size : 0,
         .timed = row.latency == kNone ? 0 : 1,
         .latency = std::max<Nanos>(row.latency, 0),
         .longest = row.latency};
  }

  Bins<Interval> intervals_;
};

}  // namespace

std::unique_ptr<Part> make_timeline() { return std::make_unique<Timeline>(); }

}  // namespace iopro::report
