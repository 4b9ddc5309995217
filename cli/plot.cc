#include "exporters/views/plot/plot.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/trace_options.h"

namespace iopro::cli {
namespace {

CLI::IsMember one_of(std::span<const std::string_view> names) {
  return CLI::IsMember(std::vector<std::string>(names.begin(), names.end()), CLI::ignore_case);
}

template <typename Enum>
Enum named(std::span<const std::string_view> names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

struct PlotCommand {
  TraceOptions filters;
  plot::Options plot;
  std::vector<std::string> paths;
  std::string output;
  std::vector<std::string> graphs;
  std::string colouring = "type";

  void run() {
    for (const std::string& graph : graphs)
      plot.graphs.push_back(named<plot::Graph>(plot::kGraphNames, graph));
    plot.colouring = named<plot::Colouring>(plot::kColouringNames, colouring);
    if (plot.title.empty()) plot.title = fmt::to_string(fmt::join(paths, ", "));
    Destination destination{output};
    std::vector<plot::Input> inputs;
    for (const std::string& path : paths) {
      TraceOptions trace = filters;
      trace.path = path;
      const auto& files = trace.open().files();
      destination.inputs.insert(destination.inputs.end(), files.begin(), files.end());
      inputs.push_back({path, [trace](Sink& sink) mutable { trace.read(sink, Shares::matching); }});
    }
    plot::draw(inputs, plot, destination);
  }
};

}  // namespace

void add_plot(CLI::App& app) {
  constexpr int kMostTraces = 8;
  const auto options = std::make_shared<PlotCommand>();
  CLI::App& command =
      *app.add_subcommand("plot", "Draw graphs of one or more traces, or a movie of the disk");
  command.add_option("TRACE", options->paths, "IOPro logs or blktrace recordings to compare")
      ->required()
      ->expected(1, kMostTraces)
      ->type_name("");
  command
      .add_option("-o,--output", options->output,
                  "A .png or .svg; for the movie, a .gif, .mp4 or .webm")
      ->required()
      ->type_name("OUT");
  command.add_option("-g,--graph", options->graphs, "Only these graphs")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->transform(one_of(plot::kGraphNames))
      ->type_name("GRAPH,..");
  command.add_option("--color,--colour", options->colouring, "What the colours stand for (type)")
      ->transform(one_of(plot::kColouringNames))
      ->type_name("BY");
  command.add_option("--title", options->plot.title, "In place of the traces' names")
      ->type_name("TEXT");
  command.add_option("--width", options->plot.width, "In pixels (1200)")
      ->check(CLI::Range(600, 8000))
      ->type_name("N");
  options->filters.add_filters_to(command);
  command.footer(R"(Examples:
  iopro plot run.iopro --color process -o run.png
  iopro plot before.iopro after.iopro -g throughput,layers -o both.svg
  iopro plot sda -o movie.mp4)");
  command.callback([options] { options->run(); });
}

}  // namespace iopro::cli
