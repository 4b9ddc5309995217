#include "exporters/views/top/top.h"

#include "cli/commands.h"
#include "cli/live_options.h"
#include "exporters/views/top/terminal.h"
#include "profiler-core/filter/lookup.h"

namespace iopro::cli {
namespace {

// An option whose value is one of `names`, and sets the enum to its index.
template <typename Enum>
CLI::Option* add_choice(CLI::App& command, const char* option, Enum& value,
                        std::span<const std::string_view> names, const char* help) {
  const auto set = [&value, names](const std::string& name) {
    value = static_cast<Enum>(std::ranges::find(names, name) - names.begin());
  };
  return command.add_option_function<std::string>(option, set, help)
      ->check(CLI::IsMember(std::vector<std::string>(names.begin(), names.end())));
}

struct TopCommand {
  LiveOrTrace source;
  top::TopOptions options;
  std::string interval = "1s";
  bool batch = false;
  bool json = false;

  void run() {
    options.intervals.length = parse_interval(interval);
    source.check();
    TraceOptions& trace = source.trace;
    const Filter filter = trace.filter.needs_lookup()
                              ? look_up([&](Sink& sink) { trace.read_whole(sink); }, trace.filter)
                              : trace.filter;
    options.intervals.from = filter.from;
    options.intervals.to = filter.to;
    options.is_live = source.is_live();
    options.report.filtered = !filter.empty();
    options.report.invocation = {.trace = trace.path, .repeatable = false};

    const top::Reader read = [this](Sink& sink, const Tap& tap) { source.read(sink, tap); };
    if (json) {
      top::print_json_lines(read, options);
    } else if (batch || !top::has_terminal()) {
      top::print_batches(read, options);
    } else {
      top::show_screen(read, options);
    }
  }
};

}  // namespace

void add_top(CLI::App& app) {
  const auto top = std::make_shared<TopCommand>();
  top::TopOptions& options = top->options;
  CLI::App& command = *app.add_subcommand("top", "Show who keeps the disks busy right now");
  add_choice(command, "--by", options.view, top::kSections, "The view to begin with (processes)")
      ->type_name("SECTION");
  command.add_option("--interval", top->interval, "The length of each interval (1s)")
      ->type_name("TIME");
  command.add_flag("--batch", top->batch,
                   "Print one interval after another, as without a terminal");
  command.add_option("--count", options.count, "End after this many intervals")
      ->type_name("N")
      ->check(from_one());
  CLI::Option* json = command.add_flag(
      "--json", top->json, "Print each interval as one line of `report SECTION --json`");
  add_choice(command, "--sort", options.order, top::kOrders, "What rows are ranked by (disk)")
      ->type_name("COLUMN")
      ->excludes(json);
  command.add_option("--top", options.report.top, "Rows for each interval of a batch (20)")
      ->type_name("N")
      ->check(from_one());
  top->source.add_to(command, "A saved trace to step through, in place of the running kernel");
  command.footer(R"(Press ? on the screen for the keys.

Examples:
  sudo iopro top                            full screen
  sudo iopro top --by files --batch --count 5
  sudo iopro top --by cgroups --json --interval 10s
  iopro top run.iopro --interval 100ms)");
  command.callback([top] { top->run(); });
}

}  // namespace iopro::cli
