#include <sys/resource.h>

#include <cstdio>
#include <thread>

#include "cli/commands.h"
#include "cli/live_options.h"
#include "exporters/views/metrics/counters.h"
#include "exporters/views/metrics/outlet.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/io/text.h"
#include "profiler-core/sources/control/signals.h"

namespace iopro::cli {
namespace {

constexpr const char* kUsualAddress = "127.0.0.1:9746";

// Runs an outlet on a thread of its own. A live reader runs ahead of all other programs, but its
// clients must not, so the thread goes back to the priority that `iopro` was started with.
std::jthread start_outlet(metrics::Outlet& outlet, int nice) {
  std::fprintf(stderr, "iopro: the metrics are at %s\n", printable(outlet.place()).c_str());
  return std::jthread([&outlet, nice](const std::stop_token& token) {
    ::setpriority(PRIO_PROCESS, 0, nice);
    outlet.run(token);
  });
}

struct MetricsCommand {
  LiveOrTrace source;
  std::optional<std::string> listen;
  std::optional<std::string> textfile;
  std::string interval = "15s";
  metrics::Exposition exposition;
  const int nice = ::getpriority(PRIO_PROCESS, 0);

  void run() {
    source.check();
    source.is_live() ? run_live() : run_on_trace();
  }

  void run_live() {
    const auto outlet =
        textfile ? metrics::make_textfile(
                       *textfile, std::chrono::nanoseconds(parse_interval(interval)), exposition)
                 : metrics::make_http_server(listen.value_or(kUsualAddress), exposition);
    std::jthread thread;
    // The recorder forks and blocks signals before the first text, and no thread may start earlier.
    metrics::Counters counters([&](std::string text) {
      exposition.set(std::move(text));
      if (!thread.joinable()) thread = start_outlet(*outlet, nice);
    });
    source.read(counters);
    thread = {};
    if (textfile) metrics::write_textfile(*textfile, *exposition.get());
  }

  void run_on_trace() {
    const auto server = listen ? metrics::make_http_server(*listen, exposition) : nullptr;
    // Refuses to replace the trace.
    if (textfile) const OutputFile trial(*textfile, source.trace.open().files());
    metrics::Counters counters([&](std::string text) { exposition.set(std::move(text)); });
    source.read(counters);
    if (!server) return metrics::write_textfile(textfile.value_or("-"), *exposition.get());
    const Signals signals;
    const std::jthread thread = start_outlet(*server, nice);
    while (!signals.wait(std::chrono::hours(1))) {
    }
  }
};

}  // namespace

void add_metrics(CLI::App& app) {
  const auto metrics = std::make_shared<MetricsCommand>();
  CLI::App& command =
      *app.add_subcommand("metrics", "Give Prometheus the I/O of each program and cgroup");
  CLI::Option* listen = command
                            .add_option("--listen", metrics->listen,
                                        std::string("Serve /metrics here (") + kUsualAddress + ")")
                            ->type_name("ADDRESS:PORT");
  CLI::Option* textfile = command
                              .add_option("--textfile", metrics->textfile,
                                          "Keep this file up to date instead, for node_exporter")
                              ->type_name("FILE")
                              ->excludes(listen);
  command.add_option("--interval", metrics->interval, "How often the file is written (15s)")
      ->type_name("TIME")
      ->needs(textfile);
  metrics->source.add_to(command, "Print the totals of a saved trace instead");
  command.footer(R"(Examples:
  sudo iopro metrics
  sudo iopro metrics --listen 0.0.0.0:9746       for other machines, with no password
  sudo iopro metrics --textfile /var/lib/prometheus/node-exporter/iopro.prom
  sudo systemctl enable --now iopro-metrics)");
  command.callback([metrics] { metrics->run(); });
}

}  // namespace iopro::cli
