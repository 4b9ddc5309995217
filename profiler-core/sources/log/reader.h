// Reads an IOPro log: its chunks become events in order of time, and what is missing becomes gaps.
#pragma once

#include "profiler-core/io/byte_source.h"
#include "profiler-core/sources/log/event.h"

namespace iopro {

// Ignores everything. Derive from it to look at a part of a log without linking it.
class PassiveConsumer : public EventConsumer {
 public:
  void coverage(const Coverage& /*coverage*/) override {}
  void begin(const iopro_log_header& /*header*/, const Source& /*source*/) override {}
  void clock(double /*ns_per_tick*/) override {}
  void events(std::span<const Event> /*batch*/) override {}
  void gap(const Gap& /*gap*/) override {}
  void idle(Nanos /*time*/) override {}
  void finish(Summary /*summary*/) override {}
};

// Only peeks.
bool is_log(ByteSource& source);

enum class LogState : std::uint8_t {
  finished,
  under_way,  // a file that has no END chunk yet, and is not damaged for that
  live,       // straight from a recorder, so its events are neither checked nor counted
};

// Decodes on a second thread. `consumer` is called on this one.
void read_log(ByteSource& source, EventConsumer& consumer, LogState state = LogState::finished);

}  // namespace iopro
