#include "profiler-core/analysis/usage_by_path.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace iopro {
namespace {

using UsageByName = absl::flat_hash_map<std::string_view, Usage>;

// A PathRow that is cheap to sort.
struct Candidate {
  std::string_view name;
  const Usage* usage;
  const PathUsage* namesake = nullptr;
};

template <typename Visit>
void for_each_path(const Ledger& ledger, Visit visit) {
  const Catalog& catalog = ledger.catalog();
  if (!catalog.info.source.tells_causes) return;
  for (const PathUsage& entry : ledger.paths) {
    if (!entry.usage.idle()) visit(catalog.paths[entry.path], entry);
  }
}

std::vector<Candidate> candidates_in(const UsageByName& usages) {
  std::vector<Candidate> candidates;
  candidates.reserve(usages.size());
  for (const auto& [name, usage] : usages) candidates.push_back({name, &usage});
  return candidates;
}

// Rows of equal weight come in order of their names.
std::vector<PathRow> top_rows(std::vector<Candidate> candidates, std::size_t top) {
  const auto end =
      candidates.begin() + static_cast<std::ptrdiff_t>(std::min(top, candidates.size()));
  std::ranges::partial_sort(candidates, end, [](const Candidate& a, const Candidate& b) {
    return std::pair(b.usage->weight(), a.name) < std::pair(a.usage->weight(), b.name);
  });
  std::vector<PathRow> rows;
  for (auto each = candidates.begin(); each != end; ++each) {
    rows.push_back({each->name, *each->usage, each->namesake});
  }
  return rows;
}

}  // namespace

std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos || path == "/") return {};
  return path.substr(0, std::max<std::size_t>(slash, 1));
}

std::string_view extension_of(std::string_view path) {
  const std::string_view file = path.substr(path.rfind('/') + 1);
  const std::size_t dot = file.rfind('.');
  return dot == 0 || dot == std::string_view::npos ? "" : file.substr(dot);
}

std::vector<PathRow> rank_files(const Ledger& ledger, std::size_t top) {
  std::vector<Candidate> files;
  for_each_path(ledger, [&](std::string_view path, const PathUsage& entry) {
    files.push_back({path, &entry.usage, entry.has_namesake ? &entry : nullptr});
  });
  return top_rows(std::move(files), top);
}

std::vector<PathRow> rank_extensions(const Ledger& ledger, std::size_t top) {
  UsageByName extensions;
  for_each_path(ledger, [&](std::string_view path, const PathUsage& entry) {
    if (path.empty() || entry.folder) return;
    extensions[extension_of(path)] += entry.usage;
  });
  return top_rows(candidates_in(extensions), top);
}

bool repeats_subfolder(const Usage& folder, const Usage& subfolder, RepeatsAt repeats_at) {
  const Bytes elsewhere = folder.disk() - subfolder.disk();
  const Bytes negligible = repeats_at == RepeatsAt::nine_tenths ? folder.disk() / 10 : 0;
  return folder.disk() > 0 ? elsewhere <= negligible : folder.weight() == subfolder.weight();
}

std::vector<PathRow> rank_folders(const Ledger& ledger, std::size_t top, RepeatsAt repeats_at) {
  UsageByName direct;
  LastUsed<std::string_view, Usage> last_folder;
  for_each_path(ledger, [&](std::string_view path, const PathUsage& entry) {
    const std::string_view folder = entry.folder ? path : parent_of(path);
    last_folder.get(folder, [&]() -> Usage& { return direct[folder]; }) += entry.usage;
  });
  UsageByName folders;
  for (const auto& [folder, usage] : direct) {
    for (auto above = folder; !above.empty(); above = parent_of(above)) folders[above] += usage;
  }
  absl::flat_hash_set<std::string_view> repeats;
  for (const auto& [folder, usage] : folders) {
    const auto parent = folders.find(parent_of(folder));
    if (parent == folders.end()) continue;
    if (repeats_subfolder(parent->second, usage, repeats_at)) repeats.insert(parent->first);
  }
  std::vector<Candidate> candidates = candidates_in(folders);
  std::erase_if(candidates, [&](const Candidate& each) { return repeats.contains(each.name); });
  return top_rows(std::move(candidates), top);
}

}  // namespace iopro
