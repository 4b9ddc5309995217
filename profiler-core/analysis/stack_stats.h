// Disk bytes and time on storage, by the user stack that made the calls.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "profiler-core/analysis/aggregator.h"
#include "profiler-core/analysis/last_used.h"
#include "profiler-core/model/id_set.h"

namespace iopro {

// Its symbol, or else such as "libfoo.so+0x1a2b".
std::string function_name(const StackFrame& frame, const Catalog& catalog);

// Something that is worked out once for each frame, as a few frames recur in a great many stacks.
template <typename Value>
class ByFrame {
 public:
  // The reference lasts until the next call.
  template <typename Make>
  const Value& get(const StackFrame& frame, Make make) {
    const auto [entry, is_new] = values_.try_emplace(
        Key{frame.symbol, frame.source_file, frame.line, frame.object, frame.address});
    if (is_new) entry->second = make();
    return entry->second;
  }

 private:
  using Key = std::tuple<TextId, TextId, std::uint32_t, TextId, std::uint64_t>;

  absl::flat_hash_map<Key, Value> values_;
};

struct StackCost {
  std::int64_t calls = 0;
  Bytes bytes = 0;  // on leaf disks, read and written
  Nanos time = 0;   // on storage

  std::int64_t of(StackMeasure measure) const {
    return measure == StackMeasure::bytes ? bytes : time;
  }
  StackCost& operator+=(const StackCost& more);
};

class StackStats final : public Aggregator {
 public:
  // Calls with no stack, and bytes of no call, have one row for each program. So the rows add up to
  // the trace's totals.
  struct Row {
    TextId program{};
    StackId stack{};
    TextId call_type{};
    StackCost cost;
  };
  struct Function {
    std::string name;
    TextId object{};
    StackCost cost;  // of all stacks that it is in
    // The line of it that costs the most, where debug information tells.
    TextId source_file{};
    std::uint32_t line = 0;
  };

  void call(const Call& row) override;
  void transfer(const Transfer& row) override;
  Ignores ignores() const override { return kIgnoreWaits | kIgnoreCacheOps; }
  void finish(const Summary& summary) override;

  const std::vector<Row>& rows() const { return rows_; }
  // The `top` dearest. A function is left out if all its cost is that of one function that it calls
  // in the same object, as its row would add nothing to that one's. Code that was inlined from
  // a standard library counts as part of its caller.
  std::vector<Function> rank_functions(StackMeasure measure, std::size_t top) const;

 private:
  void clear() override;
  std::uint32_t index_of(ActorId actor, StackId stack, TextId call_type);

  std::vector<Row> rows_;
  using Key = std::tuple<TextId, StackId, TextId>;
  absl::flat_hash_map<Key, std::uint32_t> indexes_;
  LastUsed<Key, std::uint32_t> last_index_;
  // A call's bytes can come before its row, or long after it.
  absl::flat_hash_map<CallId, std::pair<ActorId, Bytes>> early_bytes_;
  IdSet<CallId> seen_;
  std::vector<std::uint32_t> index_by_call_;  // one more than the index, for calls with a stack
};

}  // namespace iopro
