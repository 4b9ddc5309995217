#include "profiler-core/io/text.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <iterator>

namespace iopro {
namespace {

bool is_plain(char c) { return c >= ' ' && c <= '~' && c != '\\'; }

void append_hex(std::string& out, std::string_view bytes) {
  for (char c : bytes) {
    fmt::format_to(std::back_inserter(out), "\\x{:02x}", static_cast<unsigned char>(c));
  }
}

// The length of the control character at the start of valid UTF-8, or 0. Besides C0 and C1, these
// are the line separators, the marks that reverse the text after them, and U+FFFE and U+FFFF, which
// XML forbids.
std::size_t control_length(std::string_view text) {
  const auto byte = [text](std::size_t at) { return static_cast<unsigned char>(text[at]); };
  if (byte(0) < 0x20 || byte(0) == 0x7f) return 1;
  if (byte(0) == 0xc2 && byte(1) < 0xa0) return 2;
  if (text.starts_with("\xe2\x80") && byte(2) >= 0xa8 && byte(2) <= 0xae) return 3;
  if (text.starts_with("\xe2\x81") && byte(2) >= 0xa6 && byte(2) <= 0xa9) return 3;
  if (text.starts_with("\xef\xbf") && byte(2) >= 0xbe) return 3;
  return 0;
}

// Only what could be one of our own escapes counts, so systemd's \x2d stays as users know it.
bool reads_as_escape(std::string_view text) {
  const auto among = [](char c, std::string_view set) { return set.find(c) != set.npos; };
  if (text.size() < 4 || !text.starts_with("\\x")) return false;
  return text.starts_with("\\x00") || text.starts_with("\\x5c") ||
         (among(text[2], "89abcdef") && among(text[3], "0123456789abcdef"));
}

// Writes bytes that are not UTF-8 in hexadecimal. `step` gets the valid text from some point on,
// appends what stands for its start, and returns how many bytes that covered.
template <typename Step>
std::string convert(std::string_view bytes, Step step) {
  std::string out;
  out.reserve(bytes.size());
  while (!bytes.empty()) {
    std::string_view valid(bytes.begin(), utf8::find_invalid(bytes.begin(), bytes.end()));
    const std::string_view invalid = bytes.substr(valid.size(), 1);
    bytes.remove_prefix(valid.size() + invalid.size());
    while (!valid.empty()) valid.remove_prefix(step(valid, out));
    append_hex(out, invalid);
  }
  return out;
}

std::size_t text_step(std::string_view rest, std::string& out) {
  if (rest[0] == '\0' || reads_as_escape(rest)) {
    append_hex(out, rest.substr(0, 1));
  } else {
    out += rest[0];
  }
  return 1;
}

std::size_t terminal_step(std::string_view rest, std::string& out) {
  const std::size_t length = control_length(rest);
  if (length == 0) {
    out += rest[0];
    return 1;
  }
  if (rest[0] == '\n' || rest[0] == '\t') {
    out += rest[0] == '\n' ? "\\n" : "\\t";
  } else {
    append_hex(out, rest.substr(0, length));
  }
  return length;
}

std::size_t printable_step(std::string_view rest, std::string& out) {
  return reads_as_escape(rest) ? text_step(rest, out) : terminal_step(rest, out);
}

// Whether a spreadsheet would begin a cell after this text. Many split lines at semicolons.
bool ends_at_cell_start(std::string_view text) {
  const std::size_t last = text.find_last_not_of(" \"");
  return last == text.npos || text[last] == ';' || text[last] == '\n';
}

std::size_t csv_step(std::string_view rest, std::string& out) {
  const bool starts_formula =
      std::string_view("=+-@").find(rest[0]) != rest.npos && ends_at_cell_start(out);
  const bool like_escape = rest.size() >= 4 && rest.starts_with("\\x") &&
                           absl::ascii_isxdigit(rest[2]) && absl::ascii_isxdigit(rest[3]);
  std::size_t escaped = rest[0] == '\n' ? 0 : control_length(rest);
  if (starts_formula || like_escape) escaped = 1;
  if (escaped == 0) out += rest[0];
  append_hex(out, rest.substr(0, escaped));
  return std::max<std::size_t>(escaped, 1);
}

// Such as 007, 1e5, 50% or 2024-01-02, which a spreadsheet would not keep as they are.
bool reads_as_number(std::string_view text) {
  return text.find_first_not_of("0123456789 .,:/+-eE%$()") == text.npos &&
         text.find_first_of("0123456789") != text.npos && text.find_first_of("/eE") != 0;
}

std::size_t shell_step(std::string_view rest, std::string& out) {
  if (rest[0] != '\\' && rest[0] != '\'') return printable_step(rest, out);
  out += {'\\', rest[0]};
  return 1;
}

}  // namespace

std::string to_text(std::string_view bytes) {
  return std::ranges::all_of(bytes, is_plain) ? std::string(bytes) : convert(bytes, text_step);
}

std::string printable(std::string_view bytes) {
  return std::ranges::all_of(bytes, is_plain) ? std::string(bytes) : convert(bytes, printable_step);
}

std::string printable_message(std::string_view bytes) { return convert(bytes, terminal_step); }

std::string shell_word(std::string_view bytes) {
  constexpr std::string_view kBare =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (!bytes.empty() && bytes.find_first_not_of(kBare) == bytes.npos) return std::string(bytes);
  const std::string escaped = convert(bytes, shell_step);
  return fmt::format("{}'{}'", escaped == bytes ? "" : "$", escaped);
}

std::string csv_field(std::string_view bytes) {
  std::string text;
  if (reads_as_number(bytes)) {
    append_hex(text, bytes.substr(0, 1));
    text += bytes.substr(1);
  } else {
    text = convert(bytes, csv_step);
  }
  if (text.find_first_of(",\"\n") == std::string::npos) return text;
  std::string out = "\"";
  for (char c : text) out.append(c == '"' ? 2 : 1, c);
  out += '"';
  return out;
}

}  // namespace iopro
