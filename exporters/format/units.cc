#include "exporters/format/units.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <initializer_list>
#include <optional>
#include <utility>

#include "profiler-core/error.h"

namespace iopro {
namespace {

std::string scaled(std::int64_t amount, double step,
                   std::initializer_list<std::string_view> units) {
  auto value = static_cast<double>(amount);
  const auto* unit = units.begin();
  for (; std::abs(value) >= 999.5 && unit + 1 != units.end(); ++unit) value /= step;
  std::string text = unit == units.begin() ? std::to_string(amount) : show_number(value);
  return std::move((text += ' ') += *unit);
}

std::string shortened(double amount, double step) {
  std::string_view unit;
  for (const std::string_view larger : {"K", "M", "G", "T", "P", "E"}) {
    if (amount < 999.5) break;
    amount /= step;
    unit = larger;
  }
  if (amount > 0 && amount < 0.05) return "<0.1";
  const bool is_whole = unit.empty() && amount == std::trunc(amount);
  return fmt::format("{:.{}f}{}", amount, amount < 9.95 && !is_whole ? 1 : 0, unit);
}

std::optional<Nanos> read_time(std::string_view text) {
  static constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{{{"", 1e9},
                                                                              {"ns", 1},
                                                                              {"us", 1e3},
                                                                              {"µs", 1e3},
                                                                              {"ms", 1e6},
                                                                              {"s", 1e9},
                                                                              {"m", 60e9},
                                                                              {"h", 3600e9}}};
  constexpr double kLongest = 1e18;
  double number = 0;
  const auto [rest, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string_view suffix = text.substr(rest - text.data());
  if (suffix.starts_with(' ')) suffix.remove_prefix(1);
  for (const auto& [unit, nanos] : kUnits) {
    if (failure == std::errc() && suffix == unit && number >= 0 && number * nanos <= kLongest) {
      return std::llround(number * nanos);
    }
  }
  return std::nullopt;
}

}  // namespace

bool is_time(std::string_view text) { return read_time(text).has_value(); }

Nanos parse_time(std::string_view text) {
  if (const std::optional<Nanos> time = read_time(text)) return *time;
  throw Error("'{}' is not a time: write it like 1.5s, 20ms or 300us", text);
}

std::string show_number(double value) {
  const double size = std::abs(value);
  if (size >= 99.95) return show_count(std::llround(value));
  std::array<char, 8> text{};
  const int decimals = size >= 9.995 ? 1 : 2;
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

std::string show_time(Nanos time) { return scaled(time, 1000, {"ns", "us", "ms", "s"}); }

std::string show_short_time(Nanos time) {
  auto amount = static_cast<double>(time);
  std::string_view unit = "ns";
  for (const std::string_view larger : {"us", "ms", "s"}) {
    if (amount < 999.5) break;
    amount /= 1000;
    unit = larger;
  }
  const int decimals = amount < 9.95 && unit != "ns" ? 1 : 0;
  return fmt::format("{:.{}f}{}", amount, decimals, unit);
}

std::string show_short_size(double size) { return shortened(size, 1024); }

std::string show_short_count(double count) { return shortened(count, 1000); }

std::string show_size(Bytes size) {
  return scaled(size, 1024, {"B", "KiB", "MiB", "GiB", "TiB", "PiB"});
}

std::string show_count(std::int64_t count) {
  return fmt::format("{}{}", count < 0 ? "-" : "", fmt::group_digits(std::abs(count)));
}

std::string show_count(std::int64_t count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  if (plural.empty()) return fmt::format("{} {}s", show_count(count), singular);
  return fmt::format("{} {}", show_count(count), plural);
}

std::string show_share(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return "-";
  const auto percent = std::llround(100 * static_cast<double>(part) / static_cast<double>(whole));
  if (percent == 0 && part > 0) return "<1%";
  if (percent == 100 && part < whole) return ">99%";
  return fmt::format("{}%", percent);
}

std::string show_time_of_day(Nanos since_1970) {
  constexpr Nanos kSecond = 1'000'000'000;
  return fmt::format("{0:%F %T}.{1:06} {0:%Z}", fmt::localtime(since_1970 / kSecond),
                     since_1970 % kSecond / 1000);
}

std::string show_moment(Nanos time) {
  return fmt::format("{:.6f}s", static_cast<double>(time) / 1e9);
}

}  // namespace iopro
