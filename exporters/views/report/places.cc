// Bytes by file, folder and extension.
#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include "exporters/views/report/usage_grid.h"

namespace iopro::report {
namespace {

using Places = absl::flat_hash_map<std::string_view, Usage>;

struct Place {
  std::string_view name;
  const Usage* usage;
  const PathUsage* namesake = nullptr;  // set if the name alone does not tell which file it is
};

template <typename Visit>
void each_path(const Findings& found, Visit visit) {
  if (!found.has_causes()) return;
  for (const PathUsage& entry : found.ledger.paths) {
    if (!entry.usage.idle()) visit(found.catalog.paths[entry.path], entry);
  }
}

// Empty for the root, and for a name that is no path.
std::string_view parent_of(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos || path == "/") return {};
  return path.substr(0, std::max<std::size_t>(slash, 1));
}

std::vector<Place> list(const Places& places) {
  std::vector<Place> entries;
  entries.reserve(places.size());
  for (const auto& [place, usage] : places) entries.push_back({place, &usage});
  return entries;
}

// As findmnt has it, such as "sda1[/volumes/web]".
std::string mounted_from(const Catalog& catalog, const PathUsage& file) {
  const std::string& device = catalog.devices[file.device].name;
  return file.mount_root == TextId::none
             ? device
             : fmt::format("{}[{}]", device, catalog.texts[file.mount_root]);
}

void write_places(Page& page, const Findings& found, const std::string& key,
                  const std::string& column, std::vector<Place> places, const char* nameless) {
  const std::size_t limit = std::min(found.top, places.size());
  std::ranges::partial_sort(places, places.begin() + static_cast<std::ptrdiff_t>(limit),
                            [](const Place& a, const Place& b) {
                              return std::pair(b.usage->weight(), a.name) <
                                     std::pair(a.usage->weight(), b.name);
                            });
  auto shown = std::span(places).first(limit);
  while (found.brief && shown.size() > 1 && !shown.back().usage->moved_bytes())
    shown = shown.first(shown.size() - 1);
  std::vector<Page::Column> after;
  if (std::ranges::any_of(shown, &Place::namesake))
    after.push_back({"mounted_from", "mounted from", Align::name});
  UsageGrid grid(page, found, key + "s", {{column, key, Align::name}}, after);
  for (const auto& [place, usage, namesake] : shown) {
    std::vector<Value> origin(after.size());
    if (namesake != nullptr) origin.front() = Value::name(mounted_from(found.catalog, *namesake));
    grid.add({place.empty() ? Value{nameless} : Value::name(place)}, *usage, origin);
  }
}

}  // namespace

void write_files(Page& page, const Findings& found) {
  std::vector<Place> files;
  each_path(found, [&](std::string_view path, const PathUsage& entry) {
    files.push_back({path, &entry.usage, entry.has_namesake ? &entry : nullptr});
  });
  write_places(page, found, "file", "path", std::move(files), "(no file)");
}

void write_folders(Page& page, const Findings& found) {
  Places direct;
  each_path(found, [&](std::string_view path, const PathUsage& entry) {
    direct[entry.folder ? path : parent_of(path)] += entry.usage;
  });
  Places folders;
  for (const auto& [folder, usage] : direct) {
    for (auto above = folder; !above.empty(); above = parent_of(above)) folders[above] += usage;
  }
  // A folder whose bytes all lie in one folder under it would only repeat that row. For the one
  // screen, nine tenths is enough.
  absl::flat_hash_set<std::string_view> repeats;
  for (const auto& [folder, usage] : folders) {
    const auto parent = folders.find(parent_of(folder));
    if (parent == folders.end()) continue;
    const Usage& above = parent->second;
    const Bytes elsewhere = above.disk() - usage.disk();
    if (above.disk() > 0 ? elsewhere <= (found.brief ? above.disk() / 10 : 0)
                         : above.weight() == usage.weight()) {
      repeats.insert(parent->first);
    }
  }
  std::vector<Place> places = list(folders);
  std::erase_if(places, [&](const Place& place) { return repeats.contains(place.name); });
  write_places(page, found, "folder", "path", std::move(places), "");
}

void write_extensions(Page& page, const Findings& found) {
  Places extensions;
  each_path(found, [&](std::string_view path, const PathUsage& entry) {
    if (path.empty() || entry.folder) return;
    const std::string_view file = path.substr(path.rfind('/') + 1);
    const std::size_t dot = file.rfind('.');
    extensions[dot == 0 || dot == std::string_view::npos ? "" : file.substr(dot)] += entry.usage;
  });
  write_places(page, found, "extension", "extension", list(extensions), "(none)");
}

}  // namespace iopro::report
