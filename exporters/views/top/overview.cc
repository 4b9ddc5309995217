#include "exporters/views/top/overview.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "profiler-core/io/text.h"

namespace iopro::top {
namespace {

std::string bytes_line(const Sheet& sheet) {
  const Usage& usage = sheet.tally.total.usage;
  const Flow& written = usage.written;
  const std::string line = fmt::format("Disks  read {}, wrote {}", sheet.size(usage.read.disk()),
                                       sheet.size(written.disk()));
  if (!sheet.tally.trace.source.tells_causes) return line;
  std::vector<std::string> parts;
  for (const IoClass io_class : kClasses) {
    if (written.of(io_class) > 0)
      parts.push_back(fmt::format("{} {}", sheet.size(written.of(io_class)), name(io_class)));
  }
  return parts.empty() ? line : fmt::format("{} = {}", line, fmt::join(parts, " + "));
}

std::string calls_line(const Sheet& sheet) {
  const Figures& total = sheet.tally.total;
  const Histogram& times = sheet.tally.call_times;
  std::string line = "Calls  " + sheet.count(total.usage.calls);
  if (times.count() > 0) {
    line += fmt::format(": p50 {}, p99 {}, max {}", show_short_time(times.percentile(50)),
                        show_short_time(times.percentile(99)), show_short_time(times.max()));
  }
  if (const std::string ratio = Sheet::amplification(total); ratio != "-")
    line += "; write amplification " + ratio;
  return line;
}

std::string delay_line(const Sheet& sheet) {
  const std::pair<const DelayPair, DelayTime>* worst = nullptr;
  for (const auto& entry : sheet.tally.delays) {
    if (entry.first.by_itself || entry.first.culprit.empty()) continue;
    if (worst == nullptr || entry.second.time > worst->second.time) worst = &entry;
  }
  if (worst == nullptr) return "Delay  no call waited for another process";
  const auto& [pair, lost] = *worst;
  return fmt::format("Delay  {} lost {} to {} ({}{}{})", printable(pair.victim),
                     show_short_time(lost.time), printable(pair.culprit), name(pair.reason),
                     lost.path.empty() ? "" : ", ", printable(lost.path));
}

}  // namespace

std::string title_of(const Sheet& sheet, bool is_live) {
  constexpr Nanos kSecond = 1'000'000'000;
  const TraceInfo& trace = sheet.tally.trace;
  const Interval& interval = sheet.tally.interval;
  const Nanos end = interval.end - trace.start;
  const std::string moment =
      is_live && trace.start_realtime != kNone
          ? fmt::format("{:%T}", fmt::localtime((trace.start_realtime + end) / kSecond))
          : fmt::format("at {:.3f}s", static_cast<double>(end) / kSecond);
  return fmt::format("iopro top  {}  {} {}", moment,
                     sheet.amounts == Amounts::in_all ? "totals of" : "per second over",
                     show_time(interval.length()));
}

std::string loss_of(const Interval& interval, std::int64_t lost_in_all) {
  if (interval.events_lost > 0) return "LOST " + show_count(interval.events_lost, "event");
  if (interval.has_gap) return "EVENTS MISSING";
  return lost_in_all > 0 ? show_count(lost_in_all) + " lost earlier" : "no loss";
}

std::vector<std::string> overview_of(const Sheet& sheet) {
  if (!sheet.tally.trace.source.tells_causes) {
    return {bytes_line(sheet), "blktrace sees no calls or files, so the owners are the submitters"};
  }
  return {bytes_line(sheet), calls_line(sheet), delay_line(sheet)};
}

}  // namespace iopro::top
