// One figure or name, with its type and unit. Each renderer decides how to write it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "profiler-core/model/units.h"

namespace iopro {

struct Value {
  // Kept as two numbers, so that text can tell "nearly all" from "all".
  struct Fraction {
    std::int64_t part = 0;
    std::int64_t whole = 1;
    double quotient() const { return static_cast<double>(part) / static_cast<double>(whole); }
  };
  // The first is for a value that does not apply or is not known. A string is arbitrary bytes.
  using Datum = std::variant<std::monostate, bool, std::int64_t, double, Fraction, std::string>;

  enum class Unit : std::uint8_t {
    none,
    id,  // a number that is not a quantity, and so has no commas
    bytes,
    bytes_per_second,
    duration,
    short_duration,  // with two digits and no space, for crowded tables
    moment,          // since the start of the trace
    share,
    ratio,
  };

  Datum datum;
  Unit unit = Unit::none;
  // What people see in place of the datum. It must be safe for a terminal.
  std::optional<std::string> words;

  static Value count(std::int64_t count) { return {count}; }
  static Value id(std::int64_t id) { return id < 0 ? Value{} : Value{id, Unit::id}; }
  static Value size(Bytes size) { return {size, Unit::bytes}; }
  static Value time(Nanos time) { return time == kNone ? Value{} : Value{time, Unit::duration}; }
  static Value short_time(Nanos time);
  static Value moment(Nanos since_start) { return {since_start, Unit::moment}; }
  static Value number(double number) { return {number}; }
  static Value share(std::int64_t part, std::int64_t whole);
  static Value ratio(std::int64_t part, std::int64_t whole);
  static Value size_rate(Bytes size, Nanos time);
  static Value count_rate(std::int64_t count, Nanos time);
  static Value name(std::string_view bytes);  // an empty one is not known
  static Value flag(bool set) { return {set}; }

  // These two are only for people, and have no datum.
  static Value label(std::string words) { return {.words = std::move(words)}; }
  static Value bar(std::int64_t part, std::int64_t longest, int width);

  Value shown_as(std::string other_words) const { return {datum, unit, std::move(other_words)}; }
  // As a terminal shows it.
  std::string text() const;
};

}  // namespace iopro
