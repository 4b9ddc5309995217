// What programs asked for, against what the disks did.
#include <fmt/format.h>

#include "exporters/common/units.h"
#include "exporters/report/parts.h"

namespace iopro::report {
namespace {

void write_flows(Page& page, const Findings& found) {
  const Usage& total = found.ledger.total;
  const bool any_other = total.read.of(IoClass::other) + total.written.of(IoClass::other) > 0;
  auto& grid = page.grid("totals", "",
                         {{"direction", " ", Align::left},
                          {"program_bytes", "programs"},
                          {"disk_bytes", "disks"},
                          {"data_bytes", "= data"},
                          {"journal_bytes", "+ journal"},
                          {"metadata_bytes", "+ metadata"},
                          {"other_bytes", any_other ? "+ other" : ""},
                          {"amplification", any_other ? "ampl." : "amplification"}});
  if (found.blktrace()) grid.hide();
  for (const auto& [direction, flow] :
       {std::pair("read", total.read), {"written", total.written}}) {
    std::vector<Value> row{Value::name(direction), {}, Value::size(flow.disk())};
    if (!found.blktrace()) {
      row[1] = Value::size(flow.program);
      for (const IoClass io_class : kClasses) row.push_back(Value::size(flow.of(io_class)));
      Value amplification = Value::ratio(flow.disk(), flow.program);
      if (flow.disk() == 0) amplification.text = "-";
      row.push_back(amplification);
    }
    grid.add(std::move(row));
  }
}

void write_faults(Page& page, const Findings& found) {
  std::int64_t faults = 0;
  for (const auto& [type, calls] : found.calls.types) {
    if (found.catalog.texts[type].ends_with("_fault")) faults += calls.latency.count();
  }
  page.fact("page_faults", Value::count(faults));
  if (faults == 0) return;
  page.say(fmt::format("Programs' bytes leave out their use of mapped files ({}).",
                       show_count(faults, "page fault")));
}

void write_cache_line(Page& page, const CacheUsage& cache) {
  page.fact("cache_hit_bytes", Value::size(cache.hit));
  page.fact("cache_pending_bytes", Value::size(cache.pending));
  page.fact("cache_miss_bytes", Value::size(cache.miss));
  page.fact("readahead_bytes", Value::size(cache.readahead));
  page.fact("readahead_used_bytes", Value::size(cache.readahead_used));
  if (cache.read() + cache.readahead == 0) return;
  const std::string readahead =
      cache.readahead == 0 ? "no readahead"
                           : fmt::format("{} of readahead, {} used", show_size(cache.readahead),
                                         show_share(cache.readahead_used, cache.readahead));
  page.say(fmt::format("Page cache: {} read, {} hits; {}.", show_size(cache.read()),
                       show_share(cache.hit, cache.read()), readahead));
}

}  // namespace

void write_totals(Page& page, const Findings& found) {
  const Ledger& ledger = found.ledger;
  write_flows(page, found);
  page.fact("flushes", Value::count(ledger.flushes));
  page.fact("discarded_bytes", Value::size(ledger.discarded));
  if (found.blktrace()) return;

  page.fact("commits", Value::count(ledger.commits));
  page.say(
      fmt::format("{}, {}{}.", show_count(ledger.flushes, "flush", "flushes"),
                  show_count(ledger.commits, "journal commit"),
                  ledger.discarded > 0 ? ", " + show_size(ledger.discarded) + " discarded" : ""));
  write_faults(page, found);
  const Bytes others = ledger.transferred - ledger.total.disk();
  if (found.options.filtered && others > 0) {
    page.fact("others_bytes", Value::size(others));
    page.say(fmt::format(
        "Not counted: {} that others caused in the requests that these calls shared or waited for.",
        show_size(others)));
  }
  write_cache_line(page, ledger.cache);
}

void write_kinds(Page& page, const Findings& found) {
  if (found.blktrace()) return;
  using Entry = std::pair<Ledger::Kind, Ledger::KindBytes>;
  std::vector<Entry> kinds(found.ledger.kinds.begin(), found.ledger.kinds.end());
  keep_largest(kinds, kinds.size(), [](const Entry& entry) {
    return std::pair(entry.second.read + entry.second.written, entry.first);
  });
  auto& grid = page.grid("causes", "",
                         {{"class", "class", Align::left},
                          {"detail", "detail", Align::left},
                          {"via", "via", Align::left},
                          {"read_bytes", "read"},
                          {"written_bytes", "written"},
                          {"share", "share"}});
  for (const auto& [kind, bytes] : kinds) {
    const auto [io_class, detail, via] = kind;
    grid.add({Value::name(name(io_class)), Value::name(name(detail)), Value::name(name(via)),
              Value::size(bytes.read), Value::size(bytes.written),
              Value::share(bytes.read + bytes.written, found.ledger.total.disk())});
  }
}

}  // namespace iopro::report
