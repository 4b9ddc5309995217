// Page cache hits and readahead, by file.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/ranking.h"
#include "profiler-core/analysis/usage.h"

namespace iopro {

class CacheStats final : public Aggregator {
 public:
  using Row = std::pair<PathId, CacheUsage>;

  void cache_op(const CacheOp& row) override {
    if (row.type == CacheType::dirty || row.type == CacheType::writeback) return;
    names_[row.target].add(row);
  }

  bool can_forget() const override { return true; }
  void keep(IdsInUse& ids) const override {
    for (const auto& [name, usage] : names_) ids.keep(name);
  }

  // The files that most was read into the cache for, each under its last name.
  std::vector<Row> rank_files(std::size_t top) const {
    absl::flat_hash_map<PathId, CacheUsage> by_path;
    for (const auto& [name, usage] : names_) by_path[catalog().final_path(name)] += usage;
    std::vector<Row> files(by_path.begin(), by_path.end());
    keep_largest(files, top, [](const Row& row) {
      return std::tuple(row.second.filled(), row.second.read(), row.first);
    });
    return files;
  }

 private:
  void clear() override { names_.clear(); }

  absl::flat_hash_map<Target, CacheUsage> names_;
};

}  // namespace iopro
