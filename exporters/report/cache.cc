// Page cache hits and readahead, by file.
#include <absl/container/flat_hash_map.h>

#include "exporters/report/parts.h"

namespace iopro::report {
namespace {

class Cache : public GatheringPart<> {
 public:
  void cache_op(const CacheOp& row) override {
    if (row.type != CacheType::dirty && row.type != CacheType::writeback)
      files_[row.target.path].add(row);
  }

  void write(Page& page, const Findings& found) override {
    using Entry = std::pair<PathId, CacheUsage>;
    std::vector<Entry> files(files_.begin(), files_.end());
    keep_largest(files, found.top, [](const Entry& entry) {
      return std::tuple(entry.second.miss + entry.second.readahead, entry.second.read(),
                        entry.first);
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
                            {"", "used"}});
    const auto add = [&](Value path, const CacheUsage& use) {
      grid.add({std::move(path), Value::size(use.read()), Value::size(use.hit),
                Value::size(use.pending), Value::size(use.miss), Value::share(use.hit, use.read()),
                Value::share(use.pending, use.read()), Value::share(use.miss, use.read()),
                Value::size(use.readahead), Value::size(use.readahead_used),
                Value::share(use.readahead_used, use.readahead)});
    };
    if (files.empty()) {
      page.space();
      if (!found.blktrace()) page.say("Nothing was read through the page cache.");
      return;
    }
    add({"(all files)"}, found.ledger.cache);
    for (const auto& [path, use] : files) add(Value::name(found.catalog.paths[path]), use);
    page.say("Pending: already on its way from the disk, for readahead or another reader.");
  }

 private:
  absl::flat_hash_map<PathId, CacheUsage> files_;
};

}  // namespace

std::unique_ptr<Part> make_cache() { return std::make_unique<Cache>(); }

}  // namespace iopro::report
