// Tests single rows against a Filter's conditions, with no regard to chains.
#pragma once

#include <cstdint>
#include <vector>

#include "profiler-core/filter/filter.h"

namespace iopro {

class Matcher {
 public:
  Matcher(const Filter& filter, const Catalog& catalog) : filter_(filter), catalog_(catalog) {}

  // Whether the span overlaps the filter's. One with no end runs on for ever.
  bool time(Nanos start, Nanos end) const;
  bool actor(ActorId id);
  bool path(PathId id);
  bool call_type(TextId id);
  // For a row that is not a call. If the filter asks for a type of call, such a row never matches
  // by itself, and is kept only along with its call.
  bool owner(ActorId who, PathId file) { return !needs_call() && actor(who) && path(file); }
  bool needs_call() const { return !filter_.types.empty(); }

  // Whether the filter names this very device, or no device at all.
  bool device(DeviceId id);
  // Whether I/O sent to this volume can reach such a device.
  bool volume(DeviceId id) { return reaches(id, 0); }

  // For Sink::forget(). It holds nothing that needs to be kept.
  void forget(const IdsInUse& ids);

  // Throws Error if the whole trace, now read, has no such device.
  void check_devices() const;

 private:
  enum class Answer : std::uint8_t { unasked, no, yes };
  template <typename Id, typename Test>
  static bool remember(std::vector<Answer>& answers, Id id, Test test);
  bool reaches(DeviceId id, int depth);

  const Filter& filter_;
  const Catalog& catalog_;
  std::vector<Answer> actors_, paths_, devices_, call_types_;
};

}  // namespace iopro
