#include "cli/formats/formats.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>

#include "exporters/db/bulk/exporter.h"
#include "exporters/db/sqlite/exporter.h"
#include "exporters/html/exporter.h"
#include "exporters/output/text_output.h"
#include "exporters/traces/blktrace/writer.h"
#include "exporters/traces/perfetto/exporter.h"
#include "exporters/traces/stacks/exporters.h"
#include "exporters/views/print/print.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"
#include "vcd/exporter.h"

namespace iopro {
namespace {

std::string choices() {
  std::vector<std::string> list;
  for (const Format& format : formats()) {
    list.push_back(format.endings.empty() ? std::string(format.name)
                                          : fmt::format("{} ({})", format.name, format.endings[0]));
  }
  return fmt::to_string(fmt::join(list, ", "));
}

}  // namespace

std::span<const Format> formats() {
  static const std::vector<Format> all = {
      {"sqlite", {".db", ".sqlite", ".sqlite3"}, make_sqlite_exporter},
      {"mysql", {}, make_mysql_exporter},
      {"postgresql", {}, make_postgresql_exporter},
      {"clickhouse", {}, make_clickhouse_exporter},
      {"html", {".html", ".htm"}, make_html_exporter, Shares::matching, /*may_read_again=*/true},
      {"vcd", {".vcd"}, make_vcd_exporter},
      {"fst", {".fst"}, make_fst_exporter},
      {"perfetto", {".pftrace", ".perfetto-trace"}, make_perfetto_exporter},
      {"folded", {".folded"}, make_folded_exporter},
      {"pprof", {".pprof"}, make_pprof_exporter},
      {"blktrace", {".blktrace", ".dump", ".bin"}, to_file<blktrace::make_writer>},
      {"csv", {".csv"}, to_file<print::make_csv_printer>},
      {"jsonl", {".jsonl", ".ndjson"}, to_file<print::make_json_printer>},
  };
  return all;
}

const Format& choose_format(std::string_view name, const std::filesystem::path& output) {
  const std::string ending = absl::AsciiStrToLower(output.extension().native());
  const std::string wanted = absl::AsciiStrToLower(std::string(name));
  for (const Format& format : formats()) {
    if (name.empty() ? std::ranges::count(format.endings, ending) > 0 : wanted == format.name) {
      return format;
    }
  }
  if (!name.empty())
    throw Error("no format is called '{}'; there are {}", printable(name), choices());
  throw Error("{}: its ending names no format; give --format with one of {}",
              printable(output.native()), choices());
}

}  // namespace iopro
