#include "exporters/views/print/print.h"

#include "cli/commands.h"
#include "cli/trace_options.h"
#include "exporters/output/text_output.h"

namespace iopro::cli {
namespace {

struct PrintOptions {
  TraceOptions trace;
  print::ActionOptions actions;
  std::string output = "-";
  bool tree = false;
  bool csv = false;
  bool json = false;

  void run() {
    const auto sink = write_to_file({output, trace.open().files()}, [this](TextWriter& out) {
      if (tree) return print::make_tree_printer(out);
      if (csv) return print::make_csv_printer(out);
      if (json) return print::make_json_printer(out);
      return print::make_action_printer(out, actions);
    });
    trace.read(*sink, tree ? Shares::matching : Shares::all);
  }
};

}  // namespace

void add_print(CLI::App& app) {
  const auto options = std::make_shared<PrintOptions>();
  print::ActionOptions& actions = options->actions;
  CLI::App& command =
      *app.add_subcommand("print", "Show a trace as text: as blkparse does, as a tree, or as data");
  command.add_option("-o,--output", options->output, "Write here, not to standard output")
      ->type_name("OUT");
  std::vector<CLI::Option*> excluded{
      command
          .add_option("-f,--format", actions.format,
                      R"(Lay out each action as blkparse -f does: '%5T.%9t %a %S\n')")
          ->type_name("FORMAT"),
      command
          .add_option("-F,--format-spec", actions.action_formats,
                      "The same for one action; may be repeated")
          ->allow_extra_args(false)
          ->type_name("LETTER,FORMAT"),
      command
          .add_option("-a,--act-mask", actions.masks,
                      "Only these actions: read, write, issue, complete..")
          ->allow_extra_args(false)
          ->delimiter(',')
          ->type_name("MASK,.."),
      command.add_flag("-t,--track-ios", actions.elapsed,
                       "Add the nanoseconds since the request's last step")};
  for (CLI::Option* layout :
       {command.add_flag("--tree", options->tree, "Each call, with all layers beneath it"),
        command.add_flag("--csv", options->csv, "A row for each request, with its owner and file"),
        command.add_flag("--json", options->json, "The same as JSON Lines, with every cause")}) {
    for (CLI::Option* other : excluded) layout->excludes(other);
    excluded.push_back(layout);
  }
  options->trace.add_to(command);
  command.footer(R"(Examples:
  iopro print -i sda                   what blkparse -q -i sda prints
  iopro print run.iopro --tree --pid 812
  iopro print run.iopro --csv -o requests.csv)");
  command.callback([options] { options->run(); });
}

}  // namespace iopro::cli
