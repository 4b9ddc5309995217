// The interface between a source of events and the linker: the log format's events, in time order.
#pragma once

#include <linux/iopro.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "profiler-core/model/sink.h"

namespace iopro {

// When the reader starts in the middle of a chunk, it inserts a SWITCH with this argument.
inline constexpr std::uint8_t kUnknownDepth = 0xff;

// The source has checked that the payload is at least as long as its type's structure.
struct Event {
  Nanos time;
  const std::byte* payload;
  std::uint16_t cpu;
  std::uint16_t type;  // never IOPRO_EV_EXTENDED, as the reader unwraps those
  std::uint8_t arg;

  template <typename Payload>
  Payload as() const {
    Payload value;
    std::memcpy(&value, payload, sizeof value);
    return value;
  }

  // What follows the structure in an event of variable length.
  template <typename Payload>
  std::string_view tail() const {
    return {reinterpret_cast<const char*>(payload) + sizeof(Payload),
            as<Payload>().bytes - sizeof(Payload)};
  }

  // The same, where it is several texts with a NUL between each two. Those it lacks are empty.
  template <typename Payload, std::size_t kCount>
  std::array<std::string_view, kCount> texts() const {
    std::array<std::string_view, kCount> parts;
    std::string_view rest = tail<Payload>();
    for (std::string_view& part : parts) {
      part = rest.substr(0, rest.find('\0'));
      rest.remove_prefix(std::min(part.size() + 1, rest.size()));
    }
    return parts;
  }
};

class EventConsumer {
 public:
  virtual ~EventConsumer() = default;

  // Comes before begin(), and again at each further log in a file, with the total so far. A source
  // that is not a log does not call it.
  virtual void coverage(const Coverage& coverage) = 0;
  // Once, before any of the calls below.
  virtual void begin(const iopro_log_header& header, const Source& source) = 0;
  // The length of a tick from here on, for the ages of calls.
  virtual void clock(double ns_per_tick) = 0;
  // Times never decrease. Payloads need last only for the call. TIME events are left out.
  virtual void events(std::span<const Event> batch) = 0;
  virtual void gap(const Gap& gap) = 0;
  virtual void idle(Nanos time) = 0;
  // With the source's own stats (events_recorded and events_lost first) and notes.
  virtual void finish(Summary summary) = 0;
};

}  // namespace iopro
