// The code that made the calls.

#include <fmt/core.h>

#include "exporters/format/units.h"
#include "exporters/views/report/parts.h"
#include "profiler-core/io/text.h"

namespace iopro::report {
namespace {

std::string last_component(std::string_view path) {
  return printable(path.substr(path.rfind('/') + 1));
}

}  // namespace

void write_stacks(Page& page, const Findings& found, StackStats& stacks) {
  if (!found.has_causes()) return;
  StackCost total;
  StackCost without_stack;
  for (const StackStats::Row& row : stacks.rows()) {
    total += row.cost;
    if (row.stack == StackId::none) without_stack += row.cost;
  }
  for (const StackMeasure measure : {StackMeasure::bytes, StackMeasure::time}) {
    const bool by_bytes = measure == StackMeasure::bytes;
    auto& table = page.table(by_bytes ? "functions_by_bytes" : "functions_by_time",
                             fmt::format("Functions by {}, with all that they call",
                                         by_bytes ? "disk bytes" : "time on storage"),
                             {{"symbol", "function", Align::name},
                              {"object", "in", Align::name},
                              {"source_file", ""},
                              {"line", ""},
                              {"calls", "calls"},
                              {"disk_bytes", by_bytes ? "disk bytes" : ""},
                              {"storage_ns", by_bytes ? "" : "time"},
                              {"share", "share"}});
    for (const auto& [function, object, cost, source_file, line] :
         stacks.rank_functions(measure, found.top)) {
      const std::string_view path = found.catalog.texts[object];
      const std::string_view source = found.catalog.texts[source_file];
      const std::string place =
          line == 0 ? last_component(path) : fmt::format("{}:{}", last_component(source), line);
      table.add({Value::name(function), Value::name(path).shown_as(place), Value::name(source),
                 line == 0 ? Value{} : Value::id(line), Value::count(cost.calls),
                 Value::size(cost.bytes), Value::time(cost.time),
                 Value::share(cost.of(measure), total.of(measure))});
    }
  }
  page.field("bytes_without_stack", Value::size(without_stack.bytes));
  page.field("ns_without_stack", Value::time(without_stack.time));
  page.space();
  if (found.catalog.stacks.count() == 0) {
    page.say("No stacks to rank functions by: record with --stacks.");
  } else if (without_stack.bytes + without_stack.time > 0) {
    page.say(fmt::format("{} of the disk bytes and {} of the time have no stack.",
                         show_share(without_stack.bytes, total.bytes),
                         show_share(without_stack.time, total.time)));
  }
}

}  // namespace iopro::report
