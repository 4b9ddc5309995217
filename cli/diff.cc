#include "exporters/views/diff/diff.h"

#include "cli/commands.h"
#include "cli/pages.h"
#include "profiler-core/error.h"

namespace iopro::cli {
namespace {

struct DiffCommand {
  TraceOptions a;
  std::string b_path;
  std::size_t top = 5;
  bool json = false;

  void run() {
    if (a.path == "-" && b_path == "-") throw Error("only one trace can be standard input");
    TraceOptions b = a;
    b.path = b_path;
    const auto run_of = [](TraceOptions& trace) {
      return Run{trace.open().name(), [&trace](Sink& sink) { trace.read(sink, Shares::matching); }};
    };
    const Page page = make_diff(run_of(a), run_of(b), top);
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
  command.add_option("--top", diff->top, "Rows in each ranking (default 5)")
      ->type_name("N")
      ->check(from_one());
  command.add_flag("--json", diff->json, "Write one JSON object, in bytes and nanoseconds");
  command.callback([diff] { diff->run(); });
}

}  // namespace iopro::cli
