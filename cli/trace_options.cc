#include "cli/trace_options.h"

#include <fmt/core.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdio>
#include <utility>

#include "cli/arguments.h"
#include "exporters/format/units.h"
#include "profiler-core/io/text.h"

namespace iopro::cli {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// A line on the terminal that shows only while a long pass goes on.
class ProgressLine {
 public:
  explicit ProgressLine(Trace& trace) : trace_(trace) {
    if (isatty(STDERR_FILENO) != 0)
      trace.on_progress([this](Bytes done, Bytes total) { show(done, total); });
  }
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    trace_.on_progress({});
    if (shown_) std::fputs("\r\033[K", stderr);
  }

 private:
  void show(Bytes done, Bytes total) {
    if (Clock::now() < next_) return;
    next_ = Clock::now() + 200ms;
    shown_ = true;
    const std::string amount = total == kNone ? show_size(done) : show_share(done, total);
    std::fputs(fmt::format("\r\033[KReading: {}\r", amount).c_str(), stderr);
  }

  Trace& trace_;
  Clock::time_point next_ = Clock::now() + 500ms;
  bool shown_ = false;
};

class NoteTaker : public Tee {
 public:
  explicit NoteTaker(Sink& sink) : Tee({&sink}) {}
  std::vector<std::string> notes;

  Ignores ignores() const override { return ignored_by_all(); }
  void finish(const Summary& summary) override {
    notes = summary.notes;
    Tee::finish(summary);
  }
};

}  // namespace

CLI::Validator from_one() {
  return {[](const std::string& text) {
            const bool number = !text.starts_with('0') && !text.empty() && text.size() <= 18 &&
                                text.find_first_not_of("0123456789") == std::string::npos;
            return number ? ""
                          : fmt::format("'{}' is not a whole number from 1 up", printable(text));
          },
          ""};
}

void TraceOptions::add_to(CLI::App& command) {
  command.add_option("TRACE", path, "An IOPro log or a blktrace recording; - is standard input")
      ->type_name("");
  command
      .add_option("-i,--input", inputs,
                  "The same, as in blkparse; repeat it to read several devices' blktrace files")
      ->allow_extra_args(false)
      ->type_name("TRACE");
  add_filters_to(command);
}

void TraceOptions::add_filters_to(CLI::App& command) {
  const std::string group = "Filters (they keep all that the matching calls caused or waited for)";
  const auto add_time = [&](const char* name, Nanos& time, std::string& mark, const char* help) {
    const auto parse = [&time, &mark](const std::string& text) {
      if (text.empty() || is_time(text)) {
        time = parse_time(text);
      } else {
        mark = text;
      }
    };
    return command.add_option_function<std::string>(name, parse, help)
        ->type_name("TIME|MARK")
        ->group(group);
  };
  const auto add_list = [&](const char* name, auto& list, const char* type, const char* help) {
    return command.add_option(name, list, help)
        ->allow_extra_args(false)
        ->type_name(type)
        ->group(group);
  };
  CLI::Option* from = add_time("--from", filter.from, filter.from_mark,
                               "A time since the start, such as 1.5s or 20ms, or a mark's text");
  CLI::Option* to = add_time("--to", filter.to, filter.to_mark, "Until this time or mark");
  command.add_option("--around", filter.around, "The time of this call, with a margin")
      ->type_name("SYSCALL_ID")
      ->check(from_one())
      ->excludes(from, to)
      ->group(group);
  add_list("--pid", filter.pids, "PID,..", "These processes")->delimiter(',');
  add_list("--tid", filter.tids, "TID,..", "These threads")->delimiter(',');
  // `print` has a --tree of its own.
  const bool has_tree = command.get_option_no_throw("--tree") != nullptr;
  add_list(has_tree ? "--process-tree" : "--tree,--process-tree", filter.trees, "PID,..",
           "These processes and all their descendants")
      ->delimiter(',');
  add_list("--uid", filter.uids, "UID,..", "The processes of these users")->delimiter(',');
  add_list("--type", filter.types, "CALL,..", "Calls of these types: fsync, 'p*write*'")
      ->delimiter(',');
  add_list("--comm", filter.comms, "GLOB", "Processes or threads with this name");
  add_list("--cgroup", filter.cgroups, "GLOB", "This cgroup and those under it");
  add_list("--path", filter.paths, "GLOB", "These files, or all under these folders");
  command
      .add_option_function<std::vector<std::string>>(
          "-d,--device",
          [this](const std::vector<std::string>& given) {
            filter.devices = join_device_numbers(given);
          },
          "Such as sda1, /dev/nvme0n1, 8:0 or 8,0")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("DEV,..")
      ->group(group);
}

Trace& TraceOptions::open(bool several_passes) {
  if (path.empty() && !inputs.empty()) {
    path = inputs.front();
    inputs.erase(inputs.begin());
  }
  if (path.empty()) throw CLI::RequiredError("TRACE");
  if (!trace_) trace_ = std::make_shared<Trace>(path, inputs);
  if (several_passes || !filter.empty()) trace_->allow_several_passes();
  return *trace_;
}

void TraceOptions::read_whole(Sink& sink) {
  const ProgressLine progress(open());
  trace_->read(sink);
}

void TraceOptions::read(Sink& sink, Shares shares, const Tap& tap) {
  NoteTaker taker(sink);
  const Pass whole = [this](Sink& first) { read_whole(first); };
  read_filtered([&](Sink& next) { tap ? tap(whole, next) : whole(next); }, filter, taker, shares);
  if (std::exchange(noted_, true)) return;
  for (const std::string& note : taker.notes) {
    std::fputs(fmt::format("iopro: {}\n", printable(note)).c_str(), stderr);
  }
}

}  // namespace iopro::cli
