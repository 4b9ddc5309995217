// Amplification level by level: from programs, through file systems and stacked devices, to disks.
#include <fmt/format.h>

#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

using Traffic = Levels::Traffic;

// `sent` is missing where it cannot be told.
void add_level(Page::Table& table, Value name, Value beneath, Traffic received,
               std::optional<Traffic> sent) {
  std::vector<Value> row{std::move(name), std::move(beneath)};
  for (const auto direction : {&Traffic::written, &Traffic::read}) {
    const Bytes in = received.*direction;
    const Bytes out = sent.value_or(Traffic{}).*direction;
    row.push_back(Value::size(in));
    row.push_back(sent ? Value::size(out) : Value{});
    row.push_back(sent && in > 0 ? Value::ratio(out, in) : Value{});
  }
  table.add(std::move(row));
}

Value devices_beneath(const Catalog& catalog, DeviceId id) {
  constexpr std::size_t kWidest = 12;
  std::vector<std::string_view> names;
  for (const DeviceId lower : catalog.devices[id].lower)
    names.push_back(catalog.devices[lower].name);
  std::ranges::sort(names);
  const std::string list = fmt::format("{}", fmt::join(names, ","));
  const Value value = Value::name(list);
  const bool fits = list.size() <= kWidest || names.size() == 1;
  return fits ? value : value.shown_as(fmt::format("{} devices", names.size()));
}

// A loop device may write into the page cache.
std::optional<Traffic> sent_by(const Catalog& catalog, const Levels::Level& level) {
  if (catalog.devices[level.device].has_requests && level.sent == Traffic{}) return std::nullopt;
  return level.sent;
}

}  // namespace

void write_levels(Page& page, const Findings& found, Levels& levels) {
  if (!found.has_causes()) return;
  const std::vector<Levels::Level> stacked = levels.stacked();
  auto& table = page.table("levels", "",
                           {{"level", "level", Align::left},
                            {"devices_beneath", found.brief ? "" : "on", Align::name},
                            {"written_in_bytes", "writes in"},
                            {"written_out_bytes", "out"},
                            {"write_amplification", "ampl."},
                            {"read_in_bytes", "reads in"},
                            {"read_out_bytes", "out"},
                            {"read_amplification", "ampl."}});
  const Usage& total = found.ledger.total;
  const CacheUsage& cache = found.ledger.cache;
  const Traffic programs{total.read.program + cache.mapped_read,
                         total.written.program + cache.mapped_written};
  add_level(table, Value::name("file systems"), {}, programs, levels.entered());

  // The summary has room only for the devices that change the most.
  const auto change = [](const Levels::Level& level) {
    return std::abs(level.sent.written - level.received.written) +
           std::abs(level.sent.read - level.received.read);
  };
  std::vector<Bytes> changes;
  for (const Levels::Level& level : stacked) {
    if (sent_by(found.catalog, level) && change(level) > 0) changes.push_back(change(level));
  }
  std::ranges::sort(changes, std::greater{});
  if (changes.size() > found.top) changes.resize(found.top);
  for (const Levels::Level& level : stacked) {
    const std::optional<Traffic> sent = sent_by(found.catalog, level);
    if (found.brief && (!sent || changes.empty() || change(level) < changes.back())) continue;
    add_level(table, found.device(level.device), devices_beneath(found.catalog, level.device),
              level.received, sent);
  }
  if (levels.sent_by_unknown() != Traffic{}) {
    add_level(table, Value::name("unknown"), {}, {}, levels.sent_by_unknown());
  }
  add_level(table, Value::name("all levels"), {}, programs,
            Traffic{total.read.disk(), total.written.disk()});
  if (found.brief && changes.empty()) table.for_people = false;
}

}  // namespace iopro::report
