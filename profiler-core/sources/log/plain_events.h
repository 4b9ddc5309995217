// Nearly all events are *plain*: of a known type and a short, fixed length, and with their time in
// their head. The loops that touch every event take a short way for those.
#pragma once

#include "profiler-core/sources/log/format.h"

namespace iopro {

class PlainLengths {
 public:
  static constexpr std::size_t kLongest = 128;

  explicit PlainLengths(const EventLengths& lengths = {}) {
    for (std::uint8_t type = 0; type < IOPRO_TYPES; ++type) {
      const std::size_t bytes = kWordBytes * (1 + lengths.words(type));
      static_assert(kWordBytes * (1 + IOPRO_VARIABLE) > kLongest);
      const bool plain = !kEventTypes[type].name.empty() && lengths.is_valid(type) &&
                         type != IOPRO_EV_TIME && bytes <= kLongest;
      bytes_[type] = plain ? bytes : 0;
    }
  }

  // The length of the event with its head, or 0 if it is not plain.
  std::size_t of(EventHead head) const { return bytes_[head.type()]; }

 private:
  std::array<std::uint8_t, IOPRO_TYPES> bytes_{};
};

}  // namespace iopro
