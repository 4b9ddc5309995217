#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "exporters/traces/stacks/exporters.h"
#include "exporters/traces/stacks/profile.h"
#include "profiler-core/io/text.h"

namespace iopro {
namespace {

// The format has no escape for its separator.
std::string frame_text(std::string_view name) {
  std::string text = printable(name);
  std::ranges::replace(text, ';', ':');
  return text;
}

std::string encode_folded(const StackStats& stats, StackMeasure measure) {
  const Catalog& catalog = stats.catalog();
  // Stacks that differ only in their lines are one here.
  std::map<std::string, std::int64_t> lines;
  ByFrame<std::string> texts;
  for (const StackStats::Row& row : stats.rows()) {
    if (row.cost.of(measure) == 0) continue;
    std::string line = frame_text(outermost_frame(row, catalog));
    const std::vector<StackFrame>& frames = catalog.stacks[row.stack].frames;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      line += texts.get(*frame, [&] { return ';' + frame_text(function_name(*frame, catalog)); });
    }
    lines[line + ';' + frame_text(innermost_frame(row, catalog))] += row.cost.of(measure);
  }
  std::string text;
  for (const auto& [line, value] : lines) text += fmt::format("{} {}\n", line, value);
  return text;
}

}  // namespace

std::unique_ptr<Sink> make_folded_exporter(const Destination& destination) {
  return make_profile_exporter(destination, encode_folded);
}

}  // namespace iopro
