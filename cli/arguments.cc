#include "cli/arguments.h"

#include <fmt/core.h>

#include <set>

#include "profiler-core/sources/blktrace/file_names.h"

namespace iopro::cli {
namespace {

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

bool takes_whole_number(const CLI::Option& option) {
  static const std::set<std::string> kTypes{"INT",        "UINT", "N",   "ID",
                                            "SYSCALL_ID", "PID",  "TID", "UID"};
  const std::string type = option.get_type_name();
  return option.get_items_expected_max() > 0 &&
         kTypes.contains(type.substr(0, type.find_first_of(":,")));
}

std::string drop_leading_zeros(std::string& text) {
  if (!is_number(text)) return fmt::format("'{}' is not a whole number", text);
  text.erase(0, std::min(text.find_first_not_of('0'), text.size() - 1));
  return {};
}

}  // namespace

void read_numbers_as_decimal(CLI::App& app) {
  for (CLI::App* command : app.get_subcommands({})) {
    for (CLI::Option* option : command->get_options()) {
      if (takes_whole_number(*option)) option->transform(CLI::Validator(drop_leading_zeros, ""));
    }
  }
}

std::vector<std::string> fold_globs(const CLI::App& app, std::span<char*> arguments) {
  std::vector<std::string> words(arguments.begin() + (arguments.empty() ? 0 : 1), arguments.end());
  const auto commands = app.get_subcommands(
      [&](const CLI::App* each) { return !words.empty() && each->get_name() == words[0]; });
  // The words after `record` may be another program's.
  if (commands.empty() || words[0] == "record") return words;
  const bool takes_inputs = commands[0]->get_option_no_throw("--input") != nullptr;

  std::vector<std::string> folded;
  std::optional<blktrace::PerCpuName> previous;
  for (std::size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    auto name = blktrace::PerCpuName::of(word);
    // An output is no part of a glob, and neither is one file that is named twice.
    if (index > 0 && (words[index - 1] == "-o" || words[index - 1] == "--output")) name.reset();
    const bool continues = name && previous && word != words[index - 1];
    if (!continues || name->recording != previous->recording) {
      if (continues && takes_inputs) folded.emplace_back("--input");
      folded.push_back(word);
    }
    previous = name;
  }
  return folded;
}

std::vector<std::string> join_device_numbers(const std::vector<std::string>& devices) {
  std::vector<std::string> joined;
  for (const std::string& device : devices) {
    if (!joined.empty() && is_number(joined.back()) && is_number(device)) {
      joined.back() += ':' + device;
    } else {
      joined.push_back(device);
    }
  }
  return joined;
}

}  // namespace iopro::cli
