// Page cache hits and readahead, by file.
#include <absl/container/flat_hash_map.h>

#include "exporters/views/report/parts.h"

namespace iopro::report {
namespace {

class Cache : public GatheringPart<> {
 public:
  void cache_op(const CacheOp& row) override {
    if (row.type != CacheType::dirty && row.type != CacheType::writeback)
      names_[row.target].add(row);
  }

  void write(Page& page, const Findings& found) override {
    using Entry = std::pair<PathId, CacheUsage>;
    absl::flat_hash_map<PathId, CacheUsage> by_path;
    for (const auto& [name, use] : names_) by_path[found.catalog.final_path(name)] += use;
    std::vector<Entry> files(by_path.begin(), by_path.end());
    keep_largest(files, found.top, [](const Entry& entry) {
      return std::tuple(entry.second.filled(), entry.second.read(), entry.first);
    });
    auto& grid = page.grid("cache", "Reads through the page cache",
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
      grid.add({std::move(path), Value::size(use.read()), Value::size(use.hit),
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
    add({"(all files)"}, found.ledger.cache);
    for (const auto& [path, use] : files) add(Value::name(found.catalog.paths[path]), use);
    page.say("Pending: already on its way from the disk, for readahead or another reader.");
    if (found.ledger.cache.refault > 0)
      page.say("Again: read from the disk after it had been evicted.");
  }

 private:
  absl::flat_hash_map<Target, CacheUsage> names_;
};

}  // namespace

std::unique_ptr<Part> make_cache() { return std::make_unique<Cache>(); }

}  // namespace iopro::report
