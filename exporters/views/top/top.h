// `iopro top`: who keeps the disks busy, interval by interval.
#pragma once

#include <functional>
#include <optional>

#include "exporters/views/report/report.h"
#include "exporters/views/top/listing.h"
#include "profiler-core/model/tap.h"

namespace iopro::top {

struct TopOptions {
  View view = View::programs;
  Order order = Order::disk;
  IntervalOptions intervals;
  std::int64_t count = 0;  // 0 for no end
  bool is_live = false;
  ReportOptions report;  // its `top` is also the number of rows in a batch
};

// Hands a sink the filtered rows, by way of the Tap if there is one.
using Reader = std::function<void(Sink&, const Tap&)>;

// Each runs until the rows end, the count is reached or the user has seen enough.
void show_screen(const Reader& read, const TopOptions& options);
void print_batches(const Reader& read, const TopOptions& options);
void print_json_lines(const Reader& read, const TopOptions& options);

// Thrown through the Reader to end it early.
struct SeenEnough {};

}  // namespace iopro::top
