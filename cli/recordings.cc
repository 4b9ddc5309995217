// `list` and `remove`, the two commands on the trace folder.
#include <array>
#include <cstdio>
#include <memory>

#include "cli/commands.h"
#include "exporters/format/text_table.h"
#include "exporters/format/units.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"
#include "profiler-core/sources/control/trace_folder.h"

namespace iopro::cli {
namespace {

std::string name_of(const Recording& recording) {
  return printable(recording.path.filename().native());
}

std::string none_found(const std::string& prefix) {
  return fmt::format("no recording in {}{}", printable(trace_folder().native()),
                     prefix.empty() ? "" : " begins with " + shell_word(prefix));
}

void list(const std::string& prefix) {
  constexpr std::array kStates{"running", "complete", "damaged"};
  const auto recordings = find_recordings(trace_folder(), prefix);
  if (recordings.empty()) {
    fmt::print(stderr, "iopro: {}\n", none_found(prefix));
    return;
  }
  using Align = TextTable::Align;
  TextTable table(
      {{"NAME", Align::left}, {"STATE", Align::left}, {"DURATION"}, {"SIZE"}, {"LOST"}});
  for (const Recording& recording : recordings) {
    const auto [state, known] = recording.inspect();
    const LogTotals totals = known.value_or(LogTotals{kNone, kNone, kNone});
    table.add({name_of(recording), kStates.at(raw(state)),
               totals.duration == kNone ? "-" : show_time(totals.duration),
               show_size(recording.size), totals.lost == kNone ? "-" : show_count(totals.lost)});
  }
  fmt::print("In {}:\n{}", printable(trace_folder().native()), table.render());
}

void remove(const std::string& prefix, bool force) {
  // An unset shell variable must not empty the folder.
  if (prefix.empty()) throw Error("the prefix is empty");
  const auto recordings = find_recordings(trace_folder(), prefix);
  if (recordings.empty()) throw Error("{}", none_found(prefix));
  std::string running;
  for (const Recording& recording : recordings) {
    if (recording.recorder && !force) {
      running = name_of(recording);
      continue;
    }
    recording.remove();
    fmt::print("removed {}\n", name_of(recording));
  }
  if (!running.empty()) throw Error("{} is running: --force stops and removes it", running);
}

}  // namespace

void add_list(CLI::App& app) {
  const auto prefix = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("list", "Show the recordings in the trace folder");
  command->add_option("-p,--prefix", *prefix, "Only those whose name begins so");
  command->callback([prefix] { list(*prefix); });
}

void add_remove(CLI::App& app) {
  const auto prefix = std::make_shared<std::string>();
  CLI::App* command = app.add_subcommand("remove", "Remove recordings from the trace folder");
  command->add_option("-p,--prefix", *prefix, "Those whose name begins so")->required();
  const CLI::Option* force =
      command->add_flag("-f,--force")->description("Stop and remove a running one too");
  command->callback([prefix, force] { remove(*prefix, force->count() > 0); });
}

}  // namespace iopro::cli
