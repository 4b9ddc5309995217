// Bytes by file, folder and extension.
#include <fmt/core.h>

#include "exporters/views/report/usage_table.h"
#include "profiler-core/analysis/usage_by_path.h"

namespace iopro::report {
namespace {

// As findmnt has it, such as "sda1[/volumes/web]".
std::string mounted_from(const Catalog& catalog, const PathUsage& file) {
  const std::string& device = catalog.devices[file.device].name;
  return file.mount_root == TextId::none
             ? device
             : fmt::format("{}[{}]", device, catalog.texts[file.mount_root]);
}

void write_places(Page& page, const Findings& found, const std::string& key,
                  const std::string& column, std::span<const PathRow> shown, const char* nameless) {
  while (found.brief && shown.size() > 1 && !shown.back().usage.moved_bytes())
    shown = shown.first(shown.size() - 1);
  std::vector<Page::Column> after;
  if (std::ranges::any_of(shown, &PathRow::namesake))
    after.push_back({"mounted_from", "mounted from", Align::name});
  UsageTable table(page, found, key + "s", {{column, key, Align::name}}, after);
  for (const auto& [place, usage, namesake] : shown) {
    std::vector<Value> origin(after.size());
    if (namesake != nullptr) origin.front() = Value::name(mounted_from(found.catalog, *namesake));
    table.add({place.empty() ? Value::label(nameless) : Value::name(place)}, usage, origin);
  }
}

}  // namespace

void write_files(Page& page, const Findings& found) {
  write_places(page, found, "file", "path", rank_files(found.ledger, found.top), "(no file)");
}

void write_folders(Page& page, const Findings& found) {
  const RepeatsAt repeats_at = found.brief ? RepeatsAt::nine_tenths : RepeatsAt::all;
  write_places(page, found, "folder", "path", rank_folders(found.ledger, found.top, repeats_at),
               "");
}

void write_extensions(Page& page, const Findings& found) {
  write_places(page, found, "extension", "extension", rank_extensions(found.ledger, found.top),
               "(none)");
}

}  // namespace iopro::report
