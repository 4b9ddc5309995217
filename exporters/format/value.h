// One figure or name, in the form for people and the form for scripts.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "profiler-core/model/units.h"

namespace iopro {

struct Value {
  std::string text = "-";
  std::string json = "null";

  static Value count(std::int64_t count);
  static Value id(std::int64_t id);  // with no commas; one below 0 is none
  static Value size(Bytes size);
  static Value time(Nanos time);        // kNone is none
  static Value short_time(Nanos time);  // two digits and no space, for crowded tables
  static Value moment(Nanos since_start);
  static Value number(double number);
  static Value share(std::int64_t part, std::int64_t whole);  // a fraction in JSON
  static Value ratio(std::int64_t part, std::int64_t whole);
  static Value size_rate(Bytes size, Nanos time);
  static Value count_rate(std::int64_t count, Nanos time);
  static Value name(std::string_view bytes);  // an empty one is none
  static Value flag(bool set);
  static Value bar(std::int64_t part, std::int64_t longest, int width);

  // The same for scripts, and other words for people.
  Value shown_as(std::string words) && { return {std::move(words), std::move(json)}; }
};

}  // namespace iopro
