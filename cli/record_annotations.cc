#include "cli/record_annotations.h"

#include <algorithm>

#include "profiler-core/error.h"
#include "profiler-core/sources/processes/process_annotator.h"
#include "profiler-core/sources/stacks/stack_annotator.h"

namespace iopro::cli {

void add_annotation_options(CLI::App& command, RecordOptions& options) {
  // A perf record is shorter than 64 KiB.
  constexpr Bytes kMostStackKib = 63;
  const auto stack_kib = std::make_shared<Bytes>(32);
  CLI::Option* stacks =
      command.add_flag("--stacks")->description("Add the user stack of each call");
  command.add_option("--stack-size", *stack_kib, "How much of each stack to unwind (default: 32)")
      ->option_text("KiB")
      ->check(CLI::Range(Bytes{1}, kMostStackKib))
      ->needs(stacks);
  const CLI::Option* arguments =
      command.add_flag("--arguments")
          ->description("Add each process's arguments, which may hold secrets");

  Filter& filter = options.filter;
  const auto add_list = [&](const char* name, auto& list, const char* text, const char* help) {
    return command.add_option(name, list, help)
        ->option_text(text)
        ->allow_extra_args(false)
        ->group("Which calls get stacks, and may fire the trigger (all I/O is still recorded)");
  };
  add_list("--pid", filter.pids, "PID,..", "Those of these processes")->delimiter(',');
  add_list("--tid", filter.tids, "TID,..", "Those of these threads")->delimiter(',');
  add_list("--uid", filter.uids, "UID,..", "Those of these users")->delimiter(',');
  add_list("--type", filter.types, "CALL,..", "Those of these types: fsync, 'p*write*'")
      ->delimiter(',');
  add_list("--comm", filter.comms, "GLOB", "Those of processes or threads with this name");

  options.start_annotators = [&options, stacks, stack_kib, arguments] {
    const bool ring = options.settings.ring;
    Annotators annotators;
    if (auto processes = start_process_annotator(arguments->count() > 0, ring)) {
      annotators.push_back(std::move(processes));
    }
    if (stacks->count() > 0) {
      annotators.push_back(start_stack_annotator(options.filter, *stack_kib << 10, ring));
    }
    return annotators;
  };
}

void check_annotation_options(const CLI::App& command, const RecordOptions& options) {
  const bool stacks = command.count("--stacks") > 0;
  if (!stacks && options.settings.trigger.count() == 0 && !options.filter.empty()) {
    throw Error(
        "on record, filters say which calls get stacks or may fire the trigger, so they need "
        "--stacks or --trigger. To narrow down a report or an export, give them to that command");
  }
  const std::vector<std::string>& layers = options.settings.layers;
  if (stacks && !layers.empty() &&
      std::ranges::count(layers, "syscall") + std::ranges::count(layers, "all") == 0) {
    throw Error("--stacks gives stacks to calls, so --layers must include syscall");
  }
}

}  // namespace iopro::cli
