// One line of blkparse's default text.
#pragma once

#include <string>
#include <string_view>

#include "profiler-core/sources/blktrace/record.h"

namespace iopro::blktrace {

struct BlkparseLine {
  enum class Kind : std::uint8_t { event, damaged_event, other };

  // `comm` points into `text`.
  static BlkparseLine parse(std::string_view text);

  Kind kind = Kind::other;
  Record record{};
  std::string payload;
  std::string_view comm;
};

}  // namespace iopro::blktrace
