#include "profiler-core/sources/control/record.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <memory>

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/record_annotations.h"
#include "exporters/format/units.h"
#include "profiler-core/error.h"
#include "profiler-core/io/text.h"
#include "profiler-core/sources/recorders.h"

namespace iopro::cli {
namespace {

// Standard output is the command's, or the log's.
class Narrator final : public RecordObserver {
 public:
  Narrator(bool quiet, bool has_command)
      : quiet_(quiet), live_(!quiet && ::isatty(STDERR_FILENO) != 0), has_command_(has_command) {}
  ~Narrator() override { erase_progress(); }

  void note(const std::string& text) override { say(printable(text)); }

  void started(const std::filesystem::path& path) override {
    if (!quiet_ && !has_command_) say(fmt::format("recording to {}; Ctrl-C stops", shown(path)));
  }

  void progress(const RecordProgress& now) override {
    if (!live_) return;
    put(fmt::format("\r\033[K{} {}: {}, {} lost, buffer {}, {} written\r",
                    now.syncing ? "flushing" : "recording", show_time(now.totals.duration),
                    show_count(now.totals.events, "event"), show_count(now.totals.lost),
                    show_share(now.buffer_used, now.buffer_size), show_size(now.written)));
    progress_shown_ = true;
  }

  void finished(const RecordResult& result) override {
    using Ending = LogWriter::Ending;
    if (result.ending == Ending::triggered) say("stopped just after a slow call");
    if (result.ending == Ending::size_limit) say("stopped at the size limit");
    if (result.ending == Ending::cut) say("the kernel's log broke off: was it cleared?");
    if (result.switched_off) say(fmt::format("{}. What it held is saved", kSwitchedOff));
    if (result.totals.lost > 0) {
      say(fmt::format("{} lost, as {}", show_count(result.totals.lost, "event was", "events were"),
                      result.hooks_were_skipped ? "the kernel skipped BPF programs"
                                                : "the buffer was full: try a larger one with -b"));
    }
    if (quiet_) return;
    say(fmt::format("{} in {}, {} in {}", show_count(result.totals.events, "event"),
                    show_time(result.totals.duration), show_size(result.size), shown(result.path)));
    if (live_ && result.path != "-") say("next: iopro report " + shown(result.path));
  }

 private:
  static std::string shown(const std::filesystem::path& path) {
    return path == "-" ? "standard output" : shell_word(path.native());
  }
  static void put(const std::string& text) { std::fputs(text.c_str(), stderr); }
  void erase_progress() {
    if (std::exchange(progress_shown_, false)) std::fputs("\033[K", stderr);
  }
  void say(const std::string& text) {
    erase_progress();
    put(fmt::format("iopro: {}\n", printable_message(text)));
  }

  bool quiet_;
  bool live_;
  bool has_command_;
  bool progress_shown_ = false;
};

std::chrono::nanoseconds positive_time(std::string_view option, const std::string& text) {
  const Nanos time = parse_time(text);
  if (time <= 0) throw Error("{} must be more than 0", option);
  return std::chrono::nanoseconds(time);
}

}  // namespace

void add_recorder_option(CLI::App& command, std::string& name) {
  command.add_option("--recorder", name, "Default: the kernel's patches if it has them, else BPF")
      ->option_text("patch|bpf")
      ->transform(CLI::IsMember({"patch", "bpf"}, CLI::ignore_case));
}

void add_record(CLI::App& app, std::span<char*> arguments) {
  constexpr std::int64_t kMostMib = std::int64_t{1} << 30;
  const auto options = std::make_shared<RecordOptions>();
  Settings& settings = options->settings;
  CLI::App* command = app.add_subcommand("record", "Record every layer of storage I/O (as root)");
  command->add_option("-o,--output", options->output, "The file, or - (default: the trace folder)")
      ->option_text("FILE");
  command->add_option("-d,--device", settings.devices, "Only these devices (default: all)")
      ->option_text("DEV,..")
      ->delimiter(',')
      ->allow_extra_args(false);
  command
      ->add_option("--layers", settings.layers,
                   "Only these of syscall, vfs, fs, cache, journal, block and driver")
      ->option_text("LAYER,..")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(
          CLI::IsMember({"all", "syscall", "vfs", "fs", "cache", "journal", "block", "driver"},
                        CLI::ignore_case));
  command->add_option("-b,--buffer", settings.buffer_mib, "The size of the recorder's buffer")
      ->option_text("MiB")
      ->check(CLI::Range(std::int64_t{1}, kMostMib));
  command
      ->add_option_function<std::int64_t>(
          "-s,--max-size", [options](std::int64_t mib) { options->size_limit = mib << 20; },
          "Stop before the file grows past this; a ring keeps the newest that fit")
      ->option_text("MiB")
      ->check(CLI::Range(std::int64_t{1}, kMostMib));
  command
      ->add_option_function<std::string>(
          "-t,--time",
          [options](const std::string& text) { options->duration = positive_time("-t", text); },
          "Stop after this long: 10, 1.5s, 20ms, 2h")
      ->option_text("SECONDS");
  command
      ->add_option_function<std::string>(
          "--mode", [&settings](const std::string& mode) { settings.ring = mode == "ring"; },
          "hold keeps everything (default); ring keeps the newest bufferful")
      ->option_text("hold|ring")
      ->transform(CLI::IsMember({"hold", "ring"}, CLI::ignore_case));
  command
      ->add_option_function<std::string>(
          "--trigger",
          [&settings](const std::string& text) {
            settings.trigger = positive_time("--trigger", text);
          },
          "Stop just after a call that spent this long on storage: 50ms")
      ->option_text("TIME");
  const auto recorder = std::make_shared<std::string>();
  add_recorder_option(*command, *recorder);
  command->add_flag("--fingerprint", settings.fingerprint, "Add an MD5 of each sector transferred");
  command->add_flag_callback(
      "--no-sync", [options] { options->sync = false; }, "Do not flush what COMMAND left dirty");
  add_annotation_options(*command, *options);
  const CLI::Option* quiet =
      command->add_flag("-q,--quiet")->description("Print only faults and losses");
  command->add_option("COMMAND", options->command, "Record while it runs; exit with its status")
      ->option_text("..");
  command->positionals_at_end();

  command->callback([command, options, recorder, quiet, arguments] {
    // CLI11 would take a word such as [a,b] for a list.
    const auto separator = std::ranges::find(arguments, std::string_view("--"));
    if (separator != arguments.end() &&
        (options->command.empty() ||
         (separator + 1 != arguments.end() && options->command.front() == separator[1]))) {
      options->command.assign(separator + 1, arguments.end());
    }
    options->settings.devices = join_device_numbers(options->settings.devices);
    const std::vector<std::string>& layers = options->settings.layers;
    if (options->settings.trigger.count() > 0 && !layers.empty() &&
        std::ranges::count(layers, "syscall") + std::ranges::count(layers, "all") == 0) {
      throw Error("--trigger waits for a slow call, so --layers must include syscall");
    }
    check_annotation_options(*command, *options);
    Narrator narrator(quiet->count() > 0, !options->command.empty());
    if (const int status = record(recorder_named(*recorder).open_recorder, *options, narrator))
      throw CLI::RuntimeError(status);
  });
}

}  // namespace iopro::cli
