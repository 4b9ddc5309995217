// The page's tables, and the sums by time, owner and file from which it draws its graphs.
#pragma once

#include "exporters/html/document.h"
#include "profiler-core/analysis/ledger.h"
#include "profiler-core/analysis/usage_over_time.h"

namespace iopro::html {

class Sums {
 public:
  Sums(const Ledger& ledger, const UsageOverTime& over_time);

  // Hands over the tables and the cells, and so is called once.
  void write(RunData& run);

  // A row of each table, or kOther for what the table has no room for.
  static constexpr int kOther = -1;
  struct Rows {
    int program = kOther;
    int process = kOther;
    int cgroup = kOther;
    int file = kOther;
    int folder = kOther;
    int disk = kOther;
    auto operator<=>(const Rows&) const = default;
  };
  Rows rows_of(const Call& call) const;
  Rows rows_of(const Request& request) const;

 private:
  void list_owners();
  void list_processes();
  void list_places();
  Rows rows_of(const UsageOverTime::Key& key) const;
  int file_row(Target target) const;
  int folder_row(std::string_view folder) const;
  Rows coarser(Rows rows, int exact_programs) const;

  const Ledger& ledger_;
  const Catalog& catalog_;
  const UsageOverTime& over_time_;
  Json tables_;
  absl::flat_hash_map<std::string, int> programs_;
  absl::flat_hash_map<std::string, int> cgroups_;
  std::vector<int> processes_;  // by ProcessId: its row, or that of its nearest ancestor with one
  absl::flat_hash_map<std::string_view, std::vector<std::pair<const PathUsage*, int>>> files_;
  absl::flat_hash_map<std::string_view, int> folders_;
  std::vector<int> folder_parents_;
  std::vector<int> disks_;  // by DeviceId
};

}  // namespace iopro::html
