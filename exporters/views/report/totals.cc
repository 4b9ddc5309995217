// What programs asked for, against what the disks did.
#include <fmt/format.h>

#include "exporters/format/units.h"
#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

void write_flows(Page& page, const Findings& found) {
  const Usage& total = found.ledger.total;
  const bool any_other = total.read.of(IoClass::other) + total.written.of(IoClass::other) > 0;
  auto& table = page.table("totals", "",
                           {{"direction", " ", Align::left},
                            {"program_bytes", "programs"},
                            {"disk_bytes", "disks"},
                            {"data_bytes", "= data"},
                            {"journal_bytes", "+ journal"},
                            {"metadata_bytes", "+ metadata"},
                            {"other_bytes", any_other ? "+ other" : ""},
                            {"amplification", any_other ? "ampl." : "amplification"}});
  if (!found.has_causes()) table.for_people = false;
  const CacheUsage& cache = found.ledger.cache;
  for (const auto& [direction, flow, mapped] : {std::tuple("read", total.read, cache.mapped_read),
                                                {"written", total.written, cache.mapped_written}}) {
    std::vector<Value> row{Value::name(direction), {}, Value::size(flow.disk())};
    if (found.has_causes()) {
      row[1] = Value::size(flow.program);
      for (const IoClass io_class : kClasses) row.push_back(Value::size(flow.of(io_class)));
      Value amplification = Value::ratio(flow.disk(), flow.program + mapped);
      if (flow.disk() == 0) amplification.words = "-";
      row.push_back(amplification);
    }
    table.add(std::move(row));
  }
}

void write_faults(Page& page, const Findings& found) {
  const std::int64_t faults = found.calls.page_faults();
  page.field("page_faults", Value::count(faults));
  const CacheUsage& cache = found.ledger.cache;
  page.field("mapped_read_bytes", Value::size(cache.mapped_read));
  page.field("mapped_written_bytes", Value::size(cache.mapped_written));
  if (faults == 0) return;
  std::vector<std::string> mapped;
  if (cache.mapped_read > 0) mapped.push_back(show_size(cache.mapped_read) + " read in");
  if (cache.mapped_written > 0) mapped.push_back(show_size(cache.mapped_written) + " written");
  page.say(fmt::format(
      "Programs' bytes leave out their use of mapped files ({}){}.",
      show_count(faults, "page fault"),
      mapped.empty() ? ""
                     : fmt::format("; amplification counts the {}", fmt::join(mapped, " and "))));
}

void write_cache_line(Page& page, const Ledger& ledger) {
  const CacheUsage& cache = ledger.cache;
  const Bytes from_disk = ledger.read_into_cache();
  const Bytes again = std::min(cache.refault, from_disk);
  const Bytes read = ledger.read_through_cache();
  page.field("cache_hit_bytes", Value::size(cache.hit));
  page.field("cache_pending_bytes", Value::size(cache.pending));
  page.field("cache_miss_bytes", Value::size(cache.miss));
  page.field("cache_from_disk_bytes", Value::size(from_disk));
  page.field("cache_refault_bytes", Value::size(cache.refault));
  page.field("readahead_bytes", Value::size(cache.readahead));
  page.field("readahead_used_bytes", Value::size(cache.readahead_used));
  if (cache.read() + cache.readahead == 0) return;
  std::string line = fmt::format("Page cache: {} read; {} came from the disk", show_size(read),
                                 from_disk > 0 ? show_size(from_disk) : "none");
  if (again > 0) line += fmt::format(", {} of that again after eviction", show_size(again));
  if (const Bytes unused = cache.readahead - cache.readahead_used; unused > 0) {
    line += fmt::format("; {} of readahead went unused", show_size(unused));
  }
  page.say(line + ".");
}

}  // namespace

void write_totals(Page& page, const Findings& found) {
  const Ledger& ledger = found.ledger;
  write_flows(page, found);
  page.field("flushes", Value::count(ledger.flushes));
  page.field("discarded_bytes", Value::size(ledger.discarded));
  if (!found.has_causes()) return;

  page.field("commits", Value::count(ledger.commits));
  page.say(
      fmt::format("{}, {}{}.", show_count(ledger.flushes, "flush", "flushes"),
                  show_count(ledger.commits, "journal commit"),
                  ledger.discarded > 0 ? ", " + show_size(ledger.discarded) + " discarded" : ""));
  write_faults(page, found);
  const Bytes others = ledger.transferred - ledger.total.disk();
  if (found.options.filtered && others > 0) {
    page.field("others_bytes", Value::size(others));
    page.say(fmt::format(
        "Not counted: {} that others caused in the requests that these calls shared or waited for.",
        show_size(others)));
  }
  write_cache_line(page, ledger);
}

void write_kinds(Page& page, const Findings& found) {
  if (!found.has_causes()) return;
  using Entry = std::pair<Ledger::Kind, Ledger::KindBytes>;
  std::vector<Entry> kinds(found.ledger.kinds.begin(), found.ledger.kinds.end());
  keep_largest(kinds, kinds.size(), [](const Entry& entry) {
    return std::pair(entry.second.read + entry.second.written, entry.first);
  });
  auto& table = page.table("causes", "",
                           {{"class", "class", Align::left},
                            {"detail", "detail", Align::left},
                            {"via", "via", Align::left},
                            {"read_bytes", "read"},
                            {"written_bytes", "written"},
                            {"share", "share"}});
  for (const auto& [kind, bytes] : kinds) {
    const auto [io_class, detail, via] = kind;
    table.add({Value::name(name(io_class)), Value::name(name(detail)), Value::name(name(via)),
               Value::size(bytes.read), Value::size(bytes.written),
               Value::share(bytes.read + bytes.written, found.ledger.total.disk())});
  }
}

}  // namespace iopro::report
