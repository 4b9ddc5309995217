// The lines about the whole machine, which stand above any listing.
#pragma once

#include <string>
#include <vector>

#include "exporters/views/top/sheet.h"

namespace iopro::top {

// Which time the figures are for.
std::string title_of(const Sheet& sheet, bool is_live);
// Whether events are missing in this interval, or were before it.
std::string loss_of(const Interval& interval, std::int64_t lost_in_all);
// Bytes, calls, and the worst delay that one program has caused another.
std::vector<std::string> overview_of(const Sheet& sheet);

}  // namespace iopro::top
