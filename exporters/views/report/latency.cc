// Where calls spent their time, and which were the slowest.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/parts.h"
#include "profiler-core/analysis/call_time.h"

namespace iopro::report {
namespace {

// The summary has room for the layers only side by side.
void write_layers_across(Page& page,
                         const std::vector<std::pair<std::string_view, const Histogram*>>& layers) {
  std::vector<Page::Column> columns{{"", " ", Align::left}};
  std::array<std::vector<Value>, 4> rows{
      {{Value::label("p50")}, {Value::label("p99")}, {Value::label("max")}, {Value::label("sum")}}};
  const Histogram& total = *layers.front().second;
  for (const auto& [layer, times] : layers) {
    if (times->count() == 0) continue;
    columns.push_back({"", std::string(layer)});
    rows[0].push_back(Value::short_time(times->percentile(50)));
    rows[1].push_back(Value::short_time(times->percentile(99)));
    rows[2].push_back(Value::short_time(times->max()));
    rows[3].push_back(times == &total ? Value::short_time(total.sum())
                                      : Value::share(times->sum(), total.sum()));
  }
  auto& table = page.table("", "", std::move(columns));
  for (auto& row : rows) table.add(std::move(row));
}

// The last cell of each row is a command. It gets a line of its own, to be copied whole.
void write_with_commands(Page& page, const std::string& key, std::vector<Page::Column> columns,
                         std::vector<std::vector<Value>> rows) {
  columns.push_back({"explain", ""});
  auto& table = page.table(key, "", std::move(columns));
  for (auto& row : rows) {
    const std::string command = row.back().text();
    table.add(std::move(row), command.empty() ? "" : "  " + command);
  }
}

void write_slowest_calls(Page& page, const Findings& found) {
  const Invocation& invocation = found.options.invocation;
  std::vector<std::vector<Value>> rows;
  for (const auto& [on_storage, call] : found.calls.slowest.sorted()) {
    const Actor& actor = found.catalog.actors[call.actor];
    rows.push_back({Value::id(raw(call.id)), found.moment(call.start),
                    Value::time(call.end - call.start), Value::time(on_storage),
                    found.text(call.type), found.text(actor.comm), Value::id(actor.pid),
                    Value::name(found.catalog.paths[call.target.path]),
                    invocation.command("explain", fmt::format("--syscall {}", raw(call.id)))});
  }
  write_with_commands(page, "slowest_calls",
                      {{"id", invocation.repeatable ? "" : "id"},
                       {"start_ns", ""},
                       {"duration_ns", ""},
                       {"storage_ns", "slowest"},
                       {"type", "call", Align::left},
                       {"comm", "by", Align::name},
                       {"pid", ""},
                       {"path", "file", Align::name}},
                      std::move(rows));
}

void write_slowest_requests(Page& page, const Findings& found) {
  const Invocation& invocation = found.options.invocation;
  std::vector<std::vector<Value>> rows;
  for (const auto& [duration, request] : found.disks.slowest.sorted()) {
    const Extent& extent = request.extent;
    rows.push_back({Value::id(raw(request.id)), found.moment(request.queued), Value::time(duration),
                    Value::name(name(extent.type)), Value::size(extent.size),
                    found.device(extent.device), Value::id(raw(extent.lba)),
                    found.text(found.catalog.actors[request.submitter].comm),
                    invocation.command("explain", fmt::format("--request {}", raw(request.id)))});
  }
  write_with_commands(page, "slowest_requests",
                      {{"id", invocation.repeatable ? "" : "id"},
                       {"start_ns", ""},
                       {"duration_ns", "slowest"},
                       {"type", "request", Align::left},
                       {"bytes", "size"},
                       {"device", "device", Align::name},
                       {"lba", "LBA"},
                       {"submitter", "submitter", Align::name}},
                      std::move(rows));
}

}  // namespace

void write_layers(Page& page, const Findings& found) {
  const Histogram total = found.calls.latency();
  std::vector<std::pair<std::string_view, const Histogram*>> layers{{"call", &total}};
  for (std::uint8_t layer = 0; layer < kLayers; ++layer) {
    layers.emplace_back(name(Layer{layer}), &found.calls.layers[layer]);
  }
  auto& table = page.table("layers", "Time by layer, over the calls that spent any there",
                           {{"layer", "layer", Align::left},
                            {"calls", "calls"},
                            {"p50_ns", "p50"},
                            {"p99_ns", "p99"},
                            {"max_ns", "max"},
                            {"total_ns", "total"},
                            {"share", "share"},
                            {"", " ", Align::left}});
  if (total.count() == 0) return;
  for (const auto& [layer, times] : layers) {
    table.add({Value::name(layer), Value::count(times->count()), Value::time(times->percentile(50)),
               Value::time(times->percentile(99)), Value::time(times->max()),
               Value::time(times->sum()), Value::share(times->sum(), total.sum()),
               Value::bar(times->sum(), total.sum(), 10)});
  }
  if (found.brief) {
    table.for_people = false;
    write_layers_across(page, layers);
  }
  page.field("flush_ns", Value::time(found.calls.flush));
  page.field("others_ns", Value::time(found.calls.others));
  if (found.calls.flush + found.calls.others == 0) return;
  page.say(fmt::format("Of all time in calls, {} was flushes and {} other processes' I/O.",
                       show_share(found.calls.flush, total.sum()),
                       show_share(found.calls.others, total.sum())));
}

void write_call_types(Page& page, const Findings& found) {
  using Entry = std::pair<TextId, const CallStats::OfType*>;
  std::vector<Entry> types;
  for (const auto& [type, calls] : found.calls.types) types.emplace_back(type, &calls);
  keep_largest(types, types.size(), [](const Entry& entry) { return entry.second->latency.sum(); });
  auto& table = page.table("call_types", "",
                           {{"type", "call", Align::name},
                            {"calls", "calls"},
                            {"failed", ""},
                            {"min_ns", ""},
                            {"p50_ns", "p50"},
                            {"p99_ns", "p99"},
                            {"p99_9_ns", ""},
                            {"p99_99_ns", ""},
                            {"max_ns", "max"},
                            {"total_ns", "total"},
                            {"main_layer", "most in", Align::left},
                            {"main_layer_share", " "}});
  for (const auto& [type, calls] : types) {
    const Histogram& times = calls->latency;
    const Layer main = main_layer(calls->layers);
    table.add({found.text(type), Value::count(times.count()), Value::count(calls->failed),
               Value::time(times.min()), Value::time(times.percentile(50)),
               Value::time(times.percentile(99)), Value::time(times.percentile(99.9)),
               Value::time(times.percentile(99.99)), Value::time(times.max()),
               Value::time(times.sum()), Value::name(name(main)),
               Value::share(calls->layers[raw(main)], times.sum())});
  }
}

void write_slowest(Page& page, const Findings& found) {
  if (found.calls.types.empty()) {
    write_slowest_requests(page, found);
  } else {
    write_slowest_calls(page, found);
  }
}

}  // namespace iopro::report
