#include "profiler-core/sources/processes/title.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

namespace iopro {
namespace {

std::vector<std::string> split_at_spaces(std::string_view text) {
  return absl::StrSplit(std::string(text), absl::ByAnyChar(" \t\n\r\v\f"), absl::SkipEmpty());
}

bool is_plain_word(const std::string& word) {
  return std::ranges::all_of(word, [](unsigned char byte) { return absl::ascii_islower(byte); });
}

}  // namespace

CommandLine split_command_line(std::string_view bytes) {
  const std::size_t end = std::min(bytes.find('\0'), bytes.size());
  // A title that is shorter than the old command line is padded with spaces or NULs.
  CommandLine line{std::string(bytes.substr(0, end)),
                   absl::StrSplit(std::string(bytes.substr(end)), '\0', absl::SkipWhitespace())};
  absl::StripTrailingAsciiWhitespace(&line.first);
  return line;
}

std::string title_without_arguments(std::string_view first, std::string_view exe,
                                    const std::vector<std::string>& arguments) {
  // PostgreSQL's titles name a role, a database, a client and a kind of command, and nothing else.
  const bool is_postgres = exe.ends_with("/postgres") || exe.ends_with("/postgres (deleted)");
  if (first == exe || (is_postgres && first.starts_with("postgres: "))) return std::string(first);
  const std::vector<std::string> words = split_at_spaces(first);
  if (words.empty()) return {};
  // By the convention of setproctitle(3), a name and a colon are followed by what the process does.
  if (!words.front().ends_with(':')) return words.front();
  const auto end = std::find_if(words.begin() + 1, words.end(), [&](const std::string& word) {
    const auto begins_with_it = [&](const std::string& argument) {
      return (argument + ' ').starts_with(word + ' ');
    };
    return !is_plain_word(word) || std::ranges::any_of(arguments, begins_with_it);
  });
  return absl::StrJoin(words.begin(), end, " ");
}

}  // namespace iopro
