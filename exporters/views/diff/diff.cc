#include "exporters/views/diff/diff.h"

#include <fmt/format.h>

#include <cmath>

#include "exporters/format/units.h"
#include "exporters/views/diff/profile.h"
#include "profiler-core/analysis/ranking.h"
#include "profiler-core/io/text.h"

namespace iopro {
namespace {

using Align = Page::Align;
using Figure = Profile::Figure;

Value value_of(Figure::Unit unit, std::int64_t value) {
  if (value == kNone) return {};
  if (unit == Figure::Unit::count) return Value::count(value);
  return unit == Figure::Unit::bytes ? Value::size(value) : Value::time(value);
}

// "-35%", "+8%", "4.20x"; scripts get B minus A.
Value change(std::int64_t a, std::int64_t b) {
  if (a == kNone || b == kNone) return {};
  const Value difference = Value::count(b - a);
  if (a == b) return difference.shown_as("same");
  if (a == 0 || b == 0) return difference.shown_as(a == 0 ? "new" : "gone");
  if (b >= 2 * a) return difference.shown_as(Value::ratio(b, a).text());
  std::string share = show_share(std::abs(b - a), a);
  if (share == "<1%") return difference.shown_as("~same");
  return difference.shown_as((b > a ? "+" : "-") + (share == ">99%" ? "99%" : share));
}

void write_headline(Page& page, const Profile& a, const Profile& b) {
  // A few blocks read are no news beside many written, whatever their ratio.
  Bytes moved = 0;
  for (const Figure& figure : a.totals) moved += figure.key.starts_with("disk_") ? figure.value : 0;
  std::vector<std::string> changes;
  for (std::size_t i = 0; i < a.totals.size(); ++i) {
    const Figure& figure = a.totals[i];
    const std::int64_t after = b.totals[i].value;
    const bool notable =
        figure.key == "call_ns" || figure.key == "flushes" || figure.key.starts_with("disk_");
    if (notable && figure.value != kNone && after != kNone &&
        20 * std::abs(after - figure.value) >
            (figure.unit == Figure::Unit::bytes ? moved : figure.value)) {
      changes.push_back(fmt::format("{} {}", figure.label, change(figure.value, after).text()));
    }
  }
  page.space();
  page.say(changes.empty() ? "Disk bytes, flushes and time in calls are within 5% of each other."
                           : fmt::format("From A to B: {}.", fmt::join(changes, ", ")));
  for (const auto& [label, run] : {std::pair("A", &a), {"B", &b}}) {
    if (run->missing.empty()) continue;
    page.say(fmt::format("{} is incomplete, so its figures may be too low: {}.", label,
                         fmt::join(run->missing, "; ")));
  }
  if (a.has_causes != b.has_causes)
    page.say("One is from blktrace, which knows submitters but not true owners.");
}

void write_figures(Page& page, const std::string& key, const std::string& heading,
                   const std::vector<Figure>& a, const std::vector<Figure>& b) {
  auto& all = page.table(key, "", {{"name", ""}, {"a", ""}, {"b", ""}, {"change", ""}});
  all.for_people = false;
  auto& shown =
      page.table("", "", {{"", heading, Align::left}, {"", "A"}, {"", "B"}, {"", "change"}});
  for (std::size_t i = 0; i < a.size(); ++i) {
    const std::vector<Value> row{Value::name(a[i].key).shown_as(a[i].label),
                                 value_of(a[i].unit, a[i].value), value_of(a[i].unit, b[i].value),
                                 change(a[i].value, b[i].value)};
    all.add(row);
    if (a[i].value > 0 || b[i].value > 0) shown.add(row);
  }
}

template <typename Entry>
struct Pair {
  std::string_view name;
  const Entry* a = nullptr;
  const Entry* b = nullptr;
};

// Every name in either run, with `absent` where the other lacks it.
template <typename Entry>
std::vector<Pair<Entry>> join(const std::map<std::string, Entry>& a,
                              const std::map<std::string, Entry>& b, const Entry& absent) {
  std::vector<Pair<Entry>> pairs;
  for (const auto& [name, entry] : a) {
    const auto other = b.find(name);
    pairs.push_back({name, &entry, other == b.end() ? &absent : &other->second});
  }
  for (const auto& [name, entry] : b) {
    if (!a.contains(name)) pairs.push_back({name, &absent, &entry});
  }
  return pairs;
}

void write_latencies(Page& page, const Profile& a, const Profile& b, std::size_t top) {
  const Histogram absent;
  auto pairs = join(a.latencies, b.latencies, absent);
  keep_largest(pairs, top, [](const auto& pair) { return std::max(pair.a->sum(), pair.b->sum()); });
  auto& table = page.table("latencies", "",
                           {{"type", "latency", Align::name},
                            {"a_count", "count A"},
                            {"b_count", "B"},
                            {"a_p50_ns", "p50 A"},
                            {"b_p50_ns", "B"},
                            {"", "change"},
                            {"a_p99_ns", "p99 A"},
                            {"b_p99_ns", "B"},
                            {"", "change"}});
  for (const auto& [type, before, after] : pairs) {
    std::vector<Value> row{Value::name(type), Value::count(before->count()),
                           Value::count(after->count())};
    for (const double percent : {50.0, 99.0}) {
      const Nanos was = before->count() == 0 ? kNone : before->percentile(percent);
      const Nanos is = after->count() == 0 ? kNone : after->percentile(percent);
      row.insert(row.end(), {Value::short_time(was), Value::short_time(is), change(was, is)});
    }
    table.add(std::move(row));
  }
}

void write_bytes(Page& page, const std::string& key, const std::string& heading,
                 const std::map<std::string, Bytes>& a, const std::map<std::string, Bytes>& b,
                 std::size_t top) {
  const Bytes absent = 0;
  auto pairs = join(a, b, absent);
  std::erase_if(pairs, [](const auto& pair) { return *pair.a == *pair.b; });
  keep_largest(pairs, top, [](const auto& pair) { return std::abs(*pair.b - *pair.a); });
  auto& table = page.table(
      key, "",
      {{"name", heading, Align::name}, {"a_bytes", "A"}, {"b_bytes", "B"}, {"change", "change"}});
  for (const auto& [name, before, after] : pairs) {
    table.add(
        {Value::name(name), Value::size(*before), Value::size(*after), change(*before, *after)});
  }
}

}  // namespace

Page make_diff(const Run& a, const Run& b, std::size_t top) {
  const Profile before = profile_of(a.pass);
  const Profile after = profile_of(b.pass);
  Page page;
  page.field("a", Value::name(a.name));
  page.field("b", Value::name(b.name));
  page.field("a_lost_events", Value::flag(before.lossy));
  page.field("b_lost_events", Value::flag(after.lossy));
  page.field("a_complete", Value::flag(before.missing.empty()));
  page.field("b_complete", Value::flag(after.missing.empty()));
  page.line("A: " + printable(a.name));
  page.line("B: " + printable(b.name));
  write_headline(page, before, after);
  write_figures(page, "totals", " ", before.totals, after.totals);
  write_figures(page, "layers", "time by layer", before.layers, after.layers);
  write_latencies(page, before, after, top);
  write_bytes(page, "programs", "disk bytes by program", before.programs, after.programs, top);
  write_bytes(page, "files", "disk bytes by file", files_as_named_in(before, after), after.files,
              top);
  return page;
}

}  // namespace iopro
