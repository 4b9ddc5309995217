#include "exporters/views/diff/diff.h"

#include <absl/strings/ascii.h>

#include "cli/commands.h"
#include "cli/origin.h"
#include "cli/pages.h"
#include "exporters/html/exporter.h"
#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"

namespace iopro::cli {
namespace {

struct DiffCommand {
  TraceOptions a;
  std::string b_path;
  std::string output;
  std::size_t top = 0;
  bool json = false;

  static Pass pass_of(TraceOptions& trace) {
    return [&trace](Sink& sink) { trace.read(sink, Shares::matching); };
  }

  void write_html(TraceOptions& b) {
    const std::string ending =
        absl::AsciiStrToLower(std::filesystem::path(output).extension().native());
    if (!ending.empty() && ending != ".html" && ending != ".htm") {
      throw Error("{}: -o writes a web page, so name it like diff.html", printable(output));
    }
    std::vector<std::filesystem::path> inputs = a.open(/*several_passes=*/true).files();
    std::ranges::copy(b.open(/*several_passes=*/true).files(), std::back_inserter(inputs));
    OutputFile file(output, inputs);
    file.write(render_html_diff({origin_of(a), pass_of(a)}, {origin_of(b), pass_of(b)},
                                top == 0 ? 20 : top));
    file.commit();
  }

  void run() {
    if (a.path == "-" && b_path == "-") throw Error("only one trace can be standard input");
    TraceOptions b = a;
    b.path = b_path;
    if (!output.empty()) return write_html(b);
    const Page page =
        make_diff({a.open().name(), pass_of(a)}, {b.open().name(), pass_of(b)}, top == 0 ? 5 : top);
    print_pages(page, json);
  }
};

}  // namespace

void add_diff(CLI::App& app) {
  const auto diff = std::make_shared<DiffCommand>();
  CLI::App& command = *app.add_subcommand("diff", "Say what changed between two runs");
  command.add_option("A", diff->a.path, "The earlier trace")->required()->type_name("");
  command.add_option("B", diff->b_path, "The later trace")->required()->type_name("");
  diff->a.add_filters_to(command);
  command.add_option("--top", diff->top, "Rows in each ranking (default 5, or 20 with -o)")
      ->type_name("N")
      ->check(from_one());
  CLI::Option* json =
      command.add_flag("--json", diff->json, "Write one JSON object, in bytes and nanoseconds");
  command.add_option("-o,--output", diff->output, "Write a web page that shows both runs")
      ->type_name("OUT")
      ->excludes(json);
  command.callback([diff] { diff->run(); });
}

}  // namespace iopro::cli
