#include "exporters/format/value.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "exporters/common/units.h"
#include "profiler-core/io/text.h"

namespace iopro {
namespace {

double quotient(std::int64_t part, std::int64_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

Value Value::count(std::int64_t count) { return {show_count(count), std::to_string(count)}; }

Value Value::id(std::int64_t id) {
  return id < 0 ? Value{} : count(id).shown_as(std::to_string(id));
}

Value Value::size(Bytes size) { return count(size).shown_as(size == 0 ? "0" : show_size(size)); }

Value Value::time(Nanos time) {
  return time == kNone ? Value{} : count(time).shown_as(time == 0 ? "0" : show_time(time));
}

Value Value::short_time(Nanos time) {
  if (time == kNone) return {};
  auto amount = static_cast<double>(time);
  std::string_view unit = "ns";
  for (const std::string_view larger : {"us", "ms", "s"}) {
    if (amount < 999.5) break;
    amount /= 1000;
    unit = larger;
  }
  const int decimals = amount < 9.95 && unit != "ns" ? 1 : 0;
  return count(time).shown_as(fmt::format("{:.{}f}{}", amount, decimals, unit));
}

Value Value::moment(Nanos since_start) {
  return count(since_start).shown_as(show_moment(since_start));
}

Value Value::number(double number) { return {show_number(number), fmt::format("{}", number)}; }

Value Value::share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? Value{} : number(quotient(part, whole)).shown_as(show_share(part, whole));
}

Value Value::ratio(std::int64_t part, std::int64_t whole) {
  if (whole == 0) return {};
  Value value = number(quotient(part, whole));
  value.text += 'x';
  return value;
}

Value Value::size_rate(Bytes size, Nanos time) {
  if (time <= 0) return {};
  const double rate = std::min(1e18, quotient(size, time) * 1e9);
  return number(rate).shown_as(size == 0 ? "0" : show_size(std::llround(rate)) + "/s");
}

Value Value::count_rate(std::int64_t count, Nanos time) {
  if (time <= 0) return {};
  return count == 0 ? Value::count(0) : number(quotient(count, time) * 1e9);
}

Value Value::name(std::string_view bytes) {
  return bytes.empty() ? Value{} : Value{printable(bytes), json_string(bytes)};
}

Value Value::flag(bool set) { return set ? Value{"yes", "true"} : Value{"no", "false"}; }

Value Value::bar(std::int64_t part, std::int64_t longest, int width) {
  if (part <= 0) return {""};
  return {std::string(std::max(1L, std::lround(quotient(part, longest) * width)), '#')};
}

}  // namespace iopro
