// When the disks were busy, and where on them.
#pragma once

#include <map>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/series.h"

namespace iopro {

// The transfers of leaf disks in one interval.
struct Activity {
  std::int64_t requests = 0;
  std::int64_t flushes = 0;
  Bytes read = 0;
  Bytes written = 0;
  std::int64_t timed = 0;  // those whose latency is known
  Nanos latency = 0;       // the sum
  Nanos longest = kNone;

  Activity& operator+=(const Activity& more);
};

class ActivityOverTime final : public Aggregator {
 public:
  WideningBins<Activity> intervals;  // by the time since the start of the trace

  void transfer(const Transfer& row) override;
  bool can_forget() const override { return true; }

 private:
  void clear() override { intervals = {}; }
};

// Bytes a second over time, in steps of a millisecond or more.
class Throughput {
 public:
  void add(Nanos time, Bytes bytes) { steps_.add(time, bytes); }
  // Each time from which a new rate holds, with that rate.
  std::vector<std::pair<Nanos, Bytes>> levels() const;

 private:
  WideningBins<Bytes> steps_{1'000'000, 2};
};

struct CountsByType {
  std::int64_t reads = 0;
  std::int64_t writes = 0;
  std::int64_t others = 0;

  static CountsByType of(IoType type, std::int64_t count);
  std::int64_t all() const { return reads + writes + others; }
  CountsByType& operator+=(const CountsByType& more);
};

class ActivityByLba final : public Aggregator {
 public:
  std::map<DeviceId, WideningBins<CountsByType>> disks;

  void transfer(const Transfer& row) override;
  bool can_forget() const override { return true; }

 private:
  void clear() override { disks.clear(); }
};

}  // namespace iopro
