// What the graphs need of one trace, kept until the ranges of all traces are known.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <limits>
#include <map>

#include "exporters/views/plot/plot.h"
#include "profiler-core/analysis/transfers.h"
#include "profiler-core/io/external_sorter.h"

namespace iopro::plot {

struct Range {
  std::int64_t low = std::numeric_limits<std::int64_t>::max();
  std::int64_t high = std::numeric_limits<std::int64_t>::min();

  bool empty() const { return high < low; }
  void cover(std::int64_t value) { cover({value, value}); }
  void cover(Range other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
};

// Times count from the start of the trace.
struct RequestSample {
  Nanos time = 0;  // of the issue, or else of the start
  Nanos end = kNone;
  Sector lba = Sector::none;
  std::uint32_t size = 0;
  std::uint32_t group = 0;
  DeviceId disk{};
  float queue_time = kNone;  // none if it has no latency
  bool moves_data = false;

  Nanos queued() const { return time - static_cast<Nanos>(queue_time); }
  bool operator<(const RequestSample& other) const { return time < other.time; }
};

struct CallSample {
  Nanos time = 0;
  std::array<float, kLayers> layers{};

  bool operator<(const CallSample& other) const { return time < other.time; }
};

// The requests that share a colour.
struct Group {
  std::string label;
  Bytes bytes = 0;
};

struct DiskUse {
  std::string name;
  Range sectors;
  Bytes bytes = 0;
};

class Samples final : public TransferSink {
 public:
  Samples(std::string trace_name, Colouring colouring)
      : name(std::move(trace_name)), colouring_(colouring) {}

  void call(const Call& row) override;

  std::string name;
  ExternalSorter<RequestSample> requests;
  ExternalSorter<CallSample> calls;
  std::int64_t request_count = 0;
  std::int64_t call_count = 0;
  std::vector<Group> groups;
  std::map<DeviceId, DiskUse> disks;
  Range times;
  Range latencies;

 private:
  void transfer(const Transfer& item) override;
  std::uint32_t group_of(const Transfer& item);

  Colouring colouring_;
  absl::flat_hash_map<const char*, std::uint32_t> group_indexes_;
};

}  // namespace iopro::plot
