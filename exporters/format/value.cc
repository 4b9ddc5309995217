#include "exporters/format/value.h"

#include <algorithm>
#include <cmath>

#include "exporters/format/units.h"
#include "profiler-core/io/text.h"

namespace iopro {
namespace {

// Writes each type of datum for people.
struct DatumText {
  Value::Unit unit;

  std::string operator()(std::monostate /*unknown*/) const { return "-"; }
  std::string operator()(bool set) const { return set ? "yes" : "no"; }
  std::string operator()(const std::string& bytes) const { return printable(bytes); }

  std::string operator()(std::int64_t number) const {
    switch (unit) {
      case Value::Unit::id:
        return std::to_string(number);
      case Value::Unit::bytes:
        return number == 0 ? "0" : show_size(number);
      case Value::Unit::duration:
        return number == 0 ? "0" : show_time(number);
      case Value::Unit::short_duration:
        return show_short_time(number);
      case Value::Unit::moment:
        return show_moment(number);
      default:
        return show_count(number);
    }
  }

  std::string operator()(double number) const {
    if (unit != Value::Unit::bytes_per_second) return show_number(number);
    return number == 0 ? "0" : show_size(std::llround(number)) + "/s";
  }

  std::string operator()(Value::Fraction fraction) const {
    return unit == Value::Unit::share ? show_share(fraction.part, fraction.whole)
                                      : show_number(fraction.quotient()) + 'x';
  }
};

double per_second(std::int64_t amount, Nanos time) {
  return Value::Fraction{amount, time}.quotient() * 1e9;
}

}  // namespace

Value Value::short_time(Nanos time) {
  return time == kNone ? Value{} : Value{time, Unit::short_duration};
}

Value Value::share(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? Value{} : Value{Fraction{part, whole}, Unit::share};
}

Value Value::ratio(std::int64_t part, std::int64_t whole) {
  return whole == 0 ? Value{} : Value{Fraction{part, whole}, Unit::ratio};
}

Value Value::size_rate(Bytes size, Nanos time) {
  if (time <= 0) return {};
  return {std::min(1e18, per_second(size, time)), Unit::bytes_per_second};
}

Value Value::count_rate(std::int64_t count, Nanos time) {
  if (time <= 0) return {};
  return count == 0 ? Value::count(0) : number(per_second(count, time));
}

Value Value::name(std::string_view bytes) {
  return bytes.empty() ? Value{} : Value{std::string(bytes)};
}

Value Value::bar(std::int64_t part, std::int64_t longest, int width) {
  if (part <= 0) return label("");
  const long length = std::lround(Fraction{part, longest}.quotient() * width);
  return label(std::string(std::max(1L, length), '#'));
}

std::string Value::text() const { return words ? *words : std::visit(DatumText{unit}, datum); }

}  // namespace iopro
