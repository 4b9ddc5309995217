#include "exporters/views/report/report.h"

#include <fmt/core.h>

#include "cli/commands.h"
#include "cli/pages.h"

namespace iopro::cli {
namespace {

struct ReportCommand {
  TraceOptions trace;
  ReportOptions options;
  bool json = false;

  void run() {
    options.filtered = !trace.filter.empty();
    options.invocation = invocation_of(trace);
    const Page page =
        make_report([this](Sink& sink) { trace.read(sink, Shares::matching); }, options);
    print_pages(page, json);
  }
};

}  // namespace

void add_report(CLI::App& app) {
  const auto report = std::make_shared<ReportCommand>();
  CLI::App& command =
      *app.add_subcommand("report", "Say who caused the I/O and where the time went");
  report->trace.add_to(command);
  command.add_option("SECTION", report->options.section, "One of the sections below")
      ->type_name("");
  command.add_option("--top", report->options.top, "Rows in each ranking")
      ->type_name("N")
      ->check(from_one());
  command.add_flag("--json", report->json, "Write one JSON object, in bytes and nanoseconds");
  std::string sections = "Sections:";
  for (const auto& [name, help] : report_sections())
    sections += fmt::format("\n  {:12}{}", name, help);
  command.footer(sections);
  command.callback([report] { report->run(); });
}

}  // namespace iopro::cli
