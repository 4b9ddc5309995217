#include "profiler-core/sources/kernel/patch_recorder.h"

#include <fmt/format.h>

#include <algorithm>

#include "profiler-core/error.h"
#include "profiler-core/io/output_file.h"
#include "profiler-core/sources/bpf/device_stack.h"
#include "profiler-core/sources/control/call_filter.h"
#include "profiler-core/sources/control/trace_folder.h"

namespace iopro {
namespace {

using Values = std::vector<std::pair<std::string, std::string>>;

// A pattern for the kernel's glob_match() that matches only this text.
std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char letter : text) {
    if (std::string_view("*?[\\").find(letter) != std::string_view::npos) pattern += '\\';
    pattern += letter;
  }
  return pattern;
}

// The text for the file trigger_filter: a condition on each line.
std::string trigger_conditions(const Filter& filter) {
  constexpr std::size_t kLongestName = 15;
  std::vector<std::string> lines;
  for (const std::uint32_t pid : filter.pids) lines.push_back(fmt::format("pid {}", pid));
  for (const std::uint32_t tid : filter.tids) lines.push_back(fmt::format("tid {}", tid));
  for (const std::uint32_t uid : filter.uids) lines.push_back(fmt::format("uid {}", uid));
  for (const auto& [first, last] : as_ranges(call_types_named(filter.types))) {
    lines.push_back(fmt::format("type {}-{}", first, last));
  }
  for (const std::string& pattern : filter.comms) {
    const std::string literal = literal_pattern(pattern.substr(0, kLongestName));
    for (std::string line : {"comm " + pattern, "comm " + literal}) {
      std::ranges::replace(line, '\n', '?');
      if (lines.empty() || lines.back() != line) lines.push_back(std::move(line));
    }
  }
  return lines.empty() ? "all" : fmt::to_string(fmt::join(lines, "\n"));
}

// What to write to each control file.
Values values_of(const Settings& settings, const std::filesystem::path& root) {
  const auto list = [](const std::vector<std::string>& words) {
    return words.empty() ? "all" : fmt::to_string(fmt::join(words, ","));
  };
  const std::vector<std::string> devices = bpf::DeviceStack(root).chosen_by(settings.devices);
  const auto trigger = std::chrono::ceil<std::chrono::microseconds>(settings.trigger);
  Values values{{"devices", list(devices)},
                {"layers", list(settings.layers)},
                {"mode", settings.ring ? "ring" : "hold"},
                {"fingerprint", settings.fingerprint ? "1" : "0"},
                {"trigger_us", fmt::to_string(trigger.count())},
                {"trigger_filter", trigger_conditions(settings.trigger_filter)}};
  if (settings.buffer_mib) values.emplace_back("buffer_mb", fmt::to_string(*settings.buffer_mib));
  return values;
}

}  // namespace

PatchRecorder::PatchRecorder(ControlFiles files)
    : files_(std::move(files)), log_(files_.open_log()) {
  if (!is_recording()) return;
  throw RecorderInUse(
      "the kernel is recording already. Stop it with `echo 0 > /sys/kernel/iopro/enable` and try "
      "again; what it has recorded will be kept");
}

PatchRecorder::~PatchRecorder() {
  if (!guardian_) return;
  stop();
  log_ = {};
  restore_settings();
}

void PatchRecorder::rewind_log() {
  log_ = {};
  log_ = files_.open_log();
}

std::optional<std::string> PatchRecorder::save_unread_log(
    const std::function<std::filesystem::path()>& folder) {
  if (buffer_used() == 0) return std::nullopt;
  try {
    OutputFile output(new_recording_path(folder(), "unread"));
    // The file gets its name first: if the copy fails, a part is better than nothing.
    output.commit();
    copy_rest(log_.get(), log_name(), output.descriptor(), output.name());
    rewind_log();
    return fmt::format("the kernel held an unread log, which is now in {}", output.name());
  } catch (const std::exception& error) {
    throw Error(
        "the kernel holds an unread log, and it cannot be saved ({}). Save it with `cat {} > "
        "FILE`, or discard it with `echo 1 > /sys/kernel/iopro/clear`",
        error.what(), log_name());
  }
}

void PatchRecorder::configure(const Settings& settings, const std::function<void()>& rescue) {
  const Values values = values_of(settings, files_.root());
  // The kernel may hold a log with no events, which the new recording would continue after a gap.
  files_.set("clear", "1");
  for (const auto& [name, value] : values) original_settings_.emplace_back(name, files_.get(name));
  if (!settings.buffer_mib && settings.enough_buffer_mib) {
    original_settings_.emplace_back("buffer_mb", files_.get("buffer_mb"));
  }
  const auto clean_up = [&] {
    stop();
    attempt([&] {
      rewind_log();
      rescue();
    });
    restore_settings();
  };
  guardian_.emplace([this] { log_ = {}; }, clean_up);
  for (const auto& [name, value] : values) {
    if (files_.get(name) != value) files_.set(name, value);
  }
  if (settings.enough_buffer_mib) shrink_buffer(*settings.enough_buffer_mib);
}

void PatchRecorder::shrink_buffer(std::int64_t mib) {
  for (const std::int64_t before = buffer_mib(); mib < before; mib *= 2) {
    try {
      files_.set("buffer_mb", fmt::to_string(mib));
      buffer_mib_before_shrinking_ = fmt::to_string(before);
      return;
    } catch (const Error&) {
      continue;  // too small for this many CPUs
    }
  }
}

void PatchRecorder::start() {
  joined_watchers_ = files_.number("watchers") > 0;
  try {
    files_.set("enable", "1");
  } catch (const NoRoomForBuffer&) {
    // The kernel fits its default size to the memory that is free, but not a size that we chose.
    if (!buffer_mib_before_shrinking_) throw;
    files_.set("buffer_mb", *buffer_mib_before_shrinking_);
    files_.set("enable", "1");
  }
}

std::vector<std::string> PatchRecorder::notes() const {
  if (!joined_watchers_ || (files_.get("devices") == "all" && files_.get("layers") == "all")) {
    return {};
  }
  return {"every device and layer was recorded, as another iopro was watching them all"};
}

void PatchRecorder::stop() noexcept {
  attempt([&] { files_.set("enable", "0"); });
}

void PatchRecorder::discard_log() {
  log_ = {};
  attempt([&] { files_.set("clear", "1"); });
}

void PatchRecorder::restore_settings() const noexcept {
  for (const auto& setting : original_settings_) {
    attempt([&] {
      const auto& [name, value] = setting;
      if (files_.get(name) != value) files_.set(name, value);
    });
  }
}

}  // namespace iopro
