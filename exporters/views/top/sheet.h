// A Tally, and how its figures are to be written.
#pragma once

#include <limits>
#include <string>

#include "exporters/format/units.h"
#include "profiler-core/analysis/live/tally.h"

namespace iopro::top {

enum class Amounts : std::uint8_t { per_second, in_all };

inline constexpr std::size_t kAnyWidth = std::numeric_limits<std::size_t>::max();

// No figure is wider than five columns.
struct Sheet {
  const Tally& tally;
  Amounts amounts;
  std::size_t width;

  double scaled(std::int64_t amount) const {
    const auto number = static_cast<double>(amount);
    if (amounts == Amounts::in_all) return number;
    return number * 1e9 / static_cast<double>(tally.interval.length());
  }
  std::string size(Bytes bytes) const { return show_short_size(scaled(bytes)); }
  std::string count(std::int64_t count) const { return show_short_count(scaled(count)); }
  static std::string time(Nanos time) { return time == 0 ? "-" : show_short_time(time); }
  static std::string amplification(const Figures& figures) {
    const auto disk = static_cast<double>(figures.usage.written.disk());
    const auto asked = static_cast<double>(figures.asked_to_write());
    return disk > 0 && asked > 0 ? show_short_count(disk / asked) + 'x' : "-";
  }
};

}  // namespace iopro::top
