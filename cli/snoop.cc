#include "exporters/views/print/snoop.h"

#include "cli/commands.h"
#include "cli/live_options.h"
#include "exporters/format/units.h"
#include "profiler-core/error.h"
#include "profiler-core/sources/blktrace/file_names.h"
#include "profiler-core/sources/control/live.h"
#include "profiler-core/sources/recorders.h"

namespace iopro::cli {
namespace {

bool is_duration(const std::string& word) {
  const std::size_t unit = word.find_first_not_of("0123456789.");
  return unit != 0 && word.find_first_not_of("nusmh", unit) == std::string::npos &&
         !std::filesystem::exists(word) && blktrace::per_cpu_files(word).empty();
}

struct SnoopCommand {
  TraceOptions trace;
  print::SnoopOptions snoop;
  std::vector<std::string> words;
  std::vector<std::uint32_t> pids;
  std::string name;
  std::string recorder;

  void run() {
    Filter& filter = trace.filter;
    filter.pids.insert(filter.pids.end(), pids.begin(), pids.end());
    if (!name.empty()) filter.comms.push_back('*' + name + '*');
    std::optional<std::chrono::nanoseconds> duration;
    for (const std::string& word : words) {
      if (is_duration(word)) {
        duration.emplace(parse_time(word));
      } else if (!std::exchange(trace.path, word).empty()) {
        throw Error("snoop takes one trace, and a duration such as 10 or 500ms");
      }
    }
    try {
      if (trace.path.empty()) {
        check_live_filter(filter);
        snoop.filter = filter;
        read_live(recorder_named(recorder), {.devices = filter.devices, .duration = duration},
                  *print::make_snoop(snoop));
      } else {
        if (duration && !filter.from_mark.empty())
          throw Error("after a mark, give the end with --to");
        if (duration) filter.to = std::max<Nanos>(filter.from, 0) + duration->count();
        trace.read(*print::make_snoop(snoop), Shares::matching);
      }
    } catch (const print::ReaderLeft&) {
      return;
    }
  }
};

}  // namespace

void add_snoop(CLI::App& app) {
  const auto options = std::make_shared<SnoopCommand>();
  print::SnoopOptions& snoop = options->snoop;
  CLI::App& command = *app.add_subcommand(
      "snoop", "Show each request as it ends, with its true owner and its file");
  command
      .add_option("TRACE|SECONDS", options->words,
                  "A saved trace in place of the running kernel; how long to watch")
      ->expected(0, 2)
      ->type_name("");
  command.add_option("-i", snoop.types, "Only types that match: '*R*' for reads")
      ->type_name("GLOB");
  command.add_option("-n", options->name, "Only owners whose name contains this")
      ->type_name("NAME");
  command.add_option("-p", options->pids, "The same as --pid")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("PID");
  command.add_flag("-Q", snoop.with_queue_time,
                   "Count latency from the queueing, not from the issue");
  command.add_flag("-s", snoop.with_start, "Add the time of the start");
  command.add_flag("-t", snoop.with_end, "Add the time of the end");
  add_recorder_option(command, options->recorder);
  options->trace.add_filters_to(command);
  command.footer(R"(Examples:
  sudo iopro snoop -ts 10              ten seconds, with start and end times
  sudo iopro snoop -Q -d sda -i '*W*'  writes to sda, with their time in the queue
  iopro snoop run.iopro -n sqlite3)");
  command.callback([options] { options->run(); });
}

}  // namespace iopro::cli
