#include <map>
#include <set>

#include "cli/commands.h"
#include "cli/formats/formats.h"
#include "cli/origin.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro::cli {
namespace {

struct ExportOptions {
  TraceOptions trace;
  std::vector<std::string> outputs;
  std::vector<std::string> formats;
  std::int64_t trace_id = kNone;
  std::string value = "bytes";

  const Format& format_of(std::size_t output) const {
    if (formats.size() > 1 && formats.size() != outputs.size()) {
      throw Error("give --format once for all outputs, or once for each");
    }
    return choose_format(formats.empty() ? "" : formats[output % formats.size()], outputs[output]);
  }

  void run() {
    std::vector<std::unique_ptr<Sink>> exporters;
    std::map<Shares, std::vector<Sink*>> passes;
    std::set<std::filesystem::path> taken;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
      const std::filesystem::path path = outputs[index];
      const Format& format = format_of(index);
      exporters.push_back(format.make(
          {path, trace.open(format.may_read_again).files(), trace.filter.around, trace.filter.from,
           trace.filter.to, trace_id, value == "time" ? StackMeasure::time : StackMeasure::bytes,
           origin_of(trace)}));
      // With no filter every share matches, and one pass serves all outputs.
      passes[trace.filter.empty() ? Shares::all : format.shares].push_back(exporters.back().get());
      if (!taken.insert(absolute(path).lexically_normal()).second) {
        throw Error("{}: named twice as an output", printable(path.native()));
      }
    }
    for (const auto& [shares, sinks] : passes) {
      Tee all(sinks);
      trace.read(sinks.size() == 1 ? *sinks[0] : all, shares);
    }
  }
};

std::string format_help() {
  std::string text = "The format, if the output's ending does not tell it:";
  for (const Format& format : formats()) {
    text += fmt::format("\n{}", format.name);
    for (std::string_view ending : format.endings) text += fmt::format(" {}", ending);
  }
  return text;
}

}  // namespace

void add_export(CLI::App& app) {
  const auto options = std::make_shared<ExportOptions>();
  CLI::App& command =
      *app.add_subcommand("export", "Write a trace as a web page, a database or another format");
  command.add_option("-o,--output", options->outputs, "Where to write; may be repeated")
      ->required()
      ->allow_extra_args(false)
      ->type_name("OUT");
  command.add_option("--format", options->formats, format_help())
      ->allow_extra_args(false)
      ->type_name("F");
  command
      .add_option(
          "--trace-id", options->trace_id,
          "What tells this trace's rows from others in a database server; random by default")
      ->check(CLI::Range(std::int64_t{0}, std::numeric_limits<std::int64_t>::max()).description(""))
      ->type_name("N");
  command
      .add_option("--value", options->value,
                  "What a flame graph shows: disk bytes (the default), or time on storage")
      ->transform(CLI::IsMember({"bytes", "time"}, CLI::ignore_case))
      ->type_name("WHAT");
  options->trace.add_to(command);
  command.callback([options] { options->run(); });
}

}  // namespace iopro::cli
