#include "exporters/views/explain/explain.h"

#include "cli/commands.h"
#include "cli/pages.h"

namespace iopro::cli {
namespace {

struct ExplainCommand {
  TraceOptions trace;
  ExplainOptions options;
  bool json = false;

  void run() {
    trace.open(true);
    options.subjects.filtered = !trace.filter.empty();
    options.invocation = invocation_of(trace);
    print_pages(explain([this](Sink& sink) { trace.read(sink); },
                        [this](Sink& sink) { trace.read_whole(sink); }, options),
                json);
  }
};

}  // namespace

void add_explain(CLI::App& app) {
  const auto explain = std::make_shared<ExplainCommand>();
  ExplainOptions& options = explain->options;
  CLI::App& command = *app.add_subcommand("explain", "Say why a call or a request was slow");
  explain->trace.add_to(command);
  const auto add_choice = [&](const char* name, auto& value, const char* type, const char* help) {
    return command.add_option(name, value, help)->type_name(type)->check(from_one());
  };
  CLI::Option* slowest =
      add_choice("--slowest", options.subjects.slowest, "N",
                 "The N calls with the most time on storage, or requests if there are none");
  CLI::Option* call =
      add_choice("--syscall", options.subjects.call, "ID", "This call")->excludes(slowest);
  add_choice("--request", options.subjects.request, "ID", "This request")->excludes(slowest, call);
  command.add_flag("--every-step", options.every_step, "Never fold a timeline's short steps");
  command.add_flag("--json", explain->json, "Write a JSON array, in bytes and nanoseconds");
  command.callback([explain] { explain->run(); });
}

}  // namespace iopro::cli
