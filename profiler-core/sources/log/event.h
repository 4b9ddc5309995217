// The seam between a source of events and the linker: the log format's events, in order of time.
#pragma once

#include <linux/iopro.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "profiler-core/model/sink.h"

namespace iopro {

// The argument of a SWITCH that the reader makes up when it resumes in the middle of a chunk.
inline constexpr std::uint8_t kUnknownDepth = 0xff;

// The source has checked that the payload is at least as long as its type's structure.
struct Event {
  Nanos time;
  const std::byte* payload;
  std::uint16_t cpu;
  std::uint8_t type;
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
};

class EventConsumer {
 public:
  virtual ~EventConsumer() = default;

  // Once, before all else.
  virtual void begin(const iopro_log_header& header, const Source& source) = 0;
  // How to read the age of a call, from here on.
  virtual void clock(double ns_per_tick) = 0;
  // Times never decrease. Payloads need last only for the call. TIME events are left out.
  virtual void events(std::span<const Event> batch) = 0;
  virtual void gap(const Gap& gap) = 0;
  virtual void idle(Nanos time) = 0;
  // With the source's own stats (events_recorded and events_lost first) and notes.
  virtual void finish(Summary summary) = 0;
};

}  // namespace iopro
