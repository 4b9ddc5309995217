#include "exporters/html/sums.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "profiler-core/analysis/folding.h"
#include "profiler-core/analysis/usage_by_owner.h"
#include "profiler-core/analysis/usage_by_path.h"
#include "profiler-core/model/process_tree.h"

namespace iopro::html {
namespace {

// These bound the file's size.
constexpr std::size_t kMostOwners = 300;
constexpr std::size_t kMostProcesses = 1000;
constexpr std::size_t kMostFiles = 2000;
constexpr std::size_t kMostFolders = 1000;
constexpr std::size_t kMostCells = 20'000;
constexpr std::size_t kFewestExactPrograms = 7;  // those that have a colour

// In the order in which page/data.ts reads them.
void append_usage(std::vector<std::int64_t>& numbers, const Usage& usage) {
  numbers.insert(numbers.end(), {usage.calls, usage.call_time});
  for (const Flow& flow : {usage.read, usage.written}) {
    numbers.push_back(flow.program);
    for (const IoClass io_class : kClasses) numbers.push_back(flow.of(io_class));
  }
}

// How many powers of two there are, the lowest of them, and then the count for each.
void append_powers(std::vector<std::int64_t>& numbers, const PowerCounts& counts) {
  if (counts.entries().empty()) return numbers.push_back(0);
  const auto power_of = [](PowerCounts::Entry entry) -> std::int64_t { return entry.power; };
  const auto [lowest, highest] = std::ranges::minmax(counts.entries(), {}, power_of);
  const std::int64_t length = power_of(highest) - power_of(lowest) + 1;
  numbers.insert(numbers.end(), {length, power_of(lowest)});
  const std::size_t first = numbers.size();
  numbers.resize(first + length);
  for (const auto entry : counts.entries()) {
    numbers[first + entry.power - lowest.power] = static_cast<std::int64_t>(entry.count);
  }
}

// [name, parent, usage]
Json table_row(std::string_view name, const Usage& usage, int parent = Sums::kOther) {
  std::vector<std::int64_t> numbers;
  append_usage(numbers, usage);
  return Json::array({display_text(name), parent, numbers});
}

int find_row(const auto& rows, std::string_view name) {
  const auto found = rows.find(typename std::decay_t<decltype(rows)>::key_type(name));
  return found == rows.end() ? Sums::kOther : found->second;
}

int next_row(const Json& table) { return static_cast<int>(table.size()); }

struct CellKey {
  int interval = 0;
  Sums::Rows rows;

  auto operator<=>(const CellKey&) const = default;
  template <typename Hash>
  friend Hash AbslHashValue(Hash hash, CellKey key) {  // NOLINT(readability-identifier-naming)
    const auto [program, process, cgroup, file, folder, disk] = key.rows;
    return Hash::combine(std::move(hash), key.interval, program, process, cgroup, file, folder,
                         disk);
  }
};

}  // namespace

Sums::Sums(const Ledger& ledger, const UsageOverTime& over_time)
    : ledger_(ledger), catalog_(ledger.catalog()), over_time_(over_time) {
  for (const char* table : {"program", "process", "cgroup", "file", "folder", "disk"}) {
    tables_[table] = Json::array();
  }
  list_owners();
  list_processes();
  list_places();
  disks_.assign(catalog_.devices.count() + 1, kOther);
  for (DeviceId id{}; raw(id) < catalog_.devices.count();) {
    const Device& device = catalog_.devices[next(id)];
    if (!device.leaf) continue;
    disks_[raw(id)] = next_row(tables_["disk"]);
    tables_["disk"].push_back(table_row(device.name, {}));
  }
}

void Sums::list_owners() {
  const auto list = [&](OwnerKey key, Json& table, absl::flat_hash_map<std::string, int>& rows) {
    for (const OwnerRow& row : rank_owners(ledger_, key, kMostOwners, MereSubmitters::left_out)) {
      rows[row.name] = next_row(table);
      table.push_back(table_row(row.name.empty() ? "(no cgroup)" : row.name, row.usage));
    }
  };
  list(OwnerKey::program, tables_["program"], programs_);
  if (catalog_.info.source.tells_credentials) list(OwnerKey::cgroup, tables_["cgroup"], cgroups_);
}

void Sums::list_processes() {
  processes_.assign(catalog_.processes.count() + 1, kOther);
  if (!catalog_.info.source.tells_causes) return;
  const ProcessTree tree(catalog_);
  Json& table = tables_["process"];
  for (const TreeRow& row : rank_process_tree(ledger_, kMostProcesses)) {
    const Process& process = catalog_.processes[row.process];
    const std::string name =
        fmt::format("{} ({})", process_name(process, process.comm, catalog_), process.pid);
    processes_[raw(row.process)] = next_row(table);
    table.push_back(table_row(name, row.usage, processes_[raw(tree.parent(row.process))]));
  }
  for (const ProcessId id : tree.top_down()) {
    if (processes_[raw(id)] == kOther) processes_[raw(id)] = processes_[raw(tree.parent(id))];
  }
}

void Sums::list_places() {
  const std::vector<PathRow> folders = rank_folders(ledger_, kMostFolders, RepeatsAt::all);
  for (int row = 0; const PathRow& folder : folders) folders_[folder.name] = row++;
  for (const PathRow& folder : folders) {
    folder_parents_.push_back(folder_row(parent_of(folder.name)));
    tables_["folder"].push_back(table_row(folder.name, folder.usage, folder_parents_.back()));
  }
  Json& table = tables_["file"];
  for (const auto& [path, usage, namesake] : rank_files(ledger_, kMostFiles)) {
    std::string name(path.empty() ? "(no file)" : path);
    if (namesake != nullptr) {
      name += fmt::format(" on {}{}", catalog_.devices[namesake->device].name,
                          catalog_.texts[namesake->mount_root]);
    }
    files_[path].emplace_back(namesake, next_row(table));
    table.push_back(table_row(name, usage));
  }
}

int Sums::file_row(Target target) const {
  const auto found = files_.find(catalog_.paths[catalog_.final_path(target)]);
  if (found == files_.end()) return kOther;
  const DeviceId device = catalog_.files[target.file].device;
  for (const auto& [namesake, row] : found->second) {
    if (namesake == nullptr || device == DeviceId::none ||
        (namesake->device == device && namesake->mount_root == catalog_.mount_root(target))) {
      return row;
    }
  }
  return kOther;
}

// That of the folder itself, or of the nearest one above it that has a row.
int Sums::folder_row(std::string_view folder) const {
  for (; !folder.empty(); folder = parent_of(folder)) {
    if (const int row = find_row(folders_, folder); row != kOther) return row;
  }
  return kOther;
}

Sums::Rows Sums::rows_of(const UsageOverTime::Key& key) const {
  const std::string program =
      owner_name(catalog_.texts[key.program], key.pid, static_cast<Via>(key.via));
  Rows rows{.program = find_row(programs_, program),
            .process = processes_[raw(key.process)],
            .cgroup = find_row(cgroups_, catalog_.texts[key.cgroup]),
            .disk = disks_[raw(key.disk)]};
  if (key.folder != UsageOverTime::FolderId::none) {
    rows.folder = folder_row(over_time_.folder(key.folder));
    return rows;
  }
  const Target target{key.file, key.path};
  const std::string_view path = catalog_.paths[catalog_.final_path(target)];
  rows.file = file_row(target);
  rows.folder = folder_row(S_ISDIR(catalog_.files[key.file].mode) ? path : parent_of(path));
  return rows;
}

Sums::Rows Sums::rows_of(const Call& call) const {
  return rows_of(over_time_.key_of({.actor = call.actor, .target = call.target}, DeviceId::none));
}

Sums::Rows Sums::rows_of(const Request& request) const {
  return rows_of(over_time_.key_of({.actor = request.submitter}, request.extent.device));
}

// The disk always stays, and so do the first `exact_programs` programs.
Sums::Rows Sums::coarser(Rows rows, int exact_programs) const {
  if (rows.file != kOther) {
    rows.file = kOther;
  } else if (rows.process != kOther) {
    rows.process = kOther;
  } else if (rows.folder != kOther) {
    rows.folder = folder_parents_[rows.folder];
  } else if (rows.cgroup != kOther) {
    rows.cgroup = kOther;
  } else if (rows.program >= exact_programs) {
    rows.program = kOther;
  }
  return rows;
}

void Sums::write(RunData& run) {
  absl::flat_hash_map<UsageOverTime::Key, Rows> known;
  absl::flat_hash_map<CellKey, Work> cells;
  std::size_t keys = 0;
  for (const UsageOverTime::Interval& interval : over_time_.intervals())
    keys += interval.work.size();
  cells.reserve(keys);
  for (int index = 0; const UsageOverTime::Interval& interval : over_time_.intervals()) {
    for (const auto& [key, work] : interval.work) {
      const auto [entry, is_new] = known.try_emplace(key);
      if (is_new) entry->second = rows_of(key);
      cells[{index, entry->second}] += work;
    }
    ++index;
  }
  run.json["folded"] = over_time_.is_folded() || cells.size() > kMostCells;
  // As many as have room for a cell on each disk, and one for their calls, in every interval.
  const std::size_t cells_each = UsageOverTime::kMostIntervals * (tables_["disk"].size() + 1);
  const auto exact = static_cast<int>(cells.size() > kMostCells
                                          ? std::max(kMostCells / cells_each, kFewestExactPrograms)
                                          : kMostOwners);
  run.json["exactPrograms"] = exact;
  fold_lightest(cells, kMostCells, [&](const CellKey& key) {
    return CellKey{key.interval, coarser(key.rows, exact)};
  });

  std::vector<const std::pair<const CellKey, Work>*> sorted;
  for (const auto& cell : cells) sorted.push_back(&cell);
  std::ranges::sort(sorted, {}, [](const auto* cell) { return cell->first; });
  // One flat list, which readCells() in page/data.ts takes apart.
  std::vector<std::int64_t> numbers;
  for (const auto* cell : sorted) {
    const auto& [key, work] = *cell;
    const auto [program, process, cgroup, file, folder, disk] = key.rows;
    numbers.insert(numbers.end(), {key.interval, program, process, cgroup, file, folder, disk});
    append_usage(numbers, work.usage);
    numbers.insert(numbers.end(),
                   {work.requests, work.flushes, work.issued, work.depth_sum, work.deepest});
    append_powers(numbers, work.call_times);
    append_powers(numbers, work.request_times);
  }
  run.cells = absl::StrJoin(numbers, ",");
  run.json["tables"] = std::move(tables_);
}

}  // namespace iopro::html
