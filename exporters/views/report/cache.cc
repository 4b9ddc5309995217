// Page cache hits and readahead, by file.
#include "exporters/views/report/parts.h"

namespace iopro::report {

void write_cache(Page& page, const Findings& found, CacheStats& cache) {
  const std::vector<CacheStats::Row> files = cache.rank_files(found.top);
  auto& table = page.table("cache", "Reads through the page cache",
                           {{"path", "file", Align::name},
                            {"read_bytes", "read"},
                            {"hit_bytes", ""},
                            {"pending_bytes", ""},
                            {"miss_bytes", ""},
                            {"", "hit"},
                            {"", "pending"},
                            {"", "miss"},
                            {"readahead_bytes", "readahead"},
                            {"readahead_used_bytes", ""},
                            {"", "used"},
                            {"refault_bytes", found.ledger.cache.refault > 0 ? "again" : ""}});
  const auto add = [&](Value path, const CacheUsage& use) {
    table.add({std::move(path), Value::size(use.read()), Value::size(use.hit),
               Value::size(use.pending), Value::size(use.miss), Value::share(use.hit, use.read()),
               Value::share(use.pending, use.read()), Value::share(use.miss, use.read()),
               Value::size(use.readahead), Value::size(use.readahead_used),
               Value::share(use.readahead_used, use.readahead), Value::size(use.refault)});
  };
  if (files.empty()) {
    page.space();
    if (found.has_causes()) page.say("Nothing was read through the page cache.");
    return;
  }
  add(Value::label("(all files)"), found.ledger.cache);
  for (const auto& [path, use] : files) add(Value::name(found.catalog.paths[path]), use);
  page.say("Pending: already on its way from the disk, for readahead or another reader.");
  if (found.ledger.cache.refault > 0)
    page.say("Again: read from the disk after it had been evicted.");
}

}  // namespace iopro::report
