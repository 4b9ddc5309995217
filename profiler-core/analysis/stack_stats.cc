#include "profiler-core/analysis/stack_stats.h"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <map>

#include "profiler-core/analysis/call_stats.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro {
namespace {

// An inlined function's frame has the same address as its caller's, which comes next.
bool is_inlined_from_library(std::span<const StackFrame> frames, std::size_t index,
                             const Catalog& catalog) {
  const StackFrame& frame = frames[index];
  const std::string_view file = catalog.texts[frame.source_file];
  return index + 1 < frames.size() && frames[index + 1].object == frame.object &&
         frames[index + 1].address == frame.address &&
         (file.starts_with("/usr/include/") || file.starts_with("/rustc/"));
}

// Every stack begins with these, so they would fill the top of the ranking and tell nothing.
bool starts_a_thread(std::string_view function) {
  constexpr std::string_view kStarters[] = {
      "_start",  "__libc_start_main", "__libc_start_call_main", "start_thread", "clone", "clone3",
      "__clone", "__clone3"};
  return std::ranges::count(kStarters, function) > 0;
}

}  // namespace

std::string function_name(const StackFrame& frame, const Catalog& catalog) {
  if (frame.symbol != TextId::none) return std::string(catalog.texts[frame.symbol]);
  const std::string_view object = catalog.texts[frame.object];
  return fmt::format("{}{}{:#x}", object.substr(object.rfind('/') + 1), object.empty() ? "" : "+",
                     frame.address);
}

StackCost& StackCost::operator+=(const StackCost& more) {
  calls += more.calls;
  bytes += more.bytes;
  time += more.time;
  return *this;
}

// Bytes of calls from before the reset are still to come, so what is known of calls stays.
void StackStats::clear() {
  for (Row& row : rows_) row.cost = {};
}

std::uint32_t StackStats::index_of(ActorId actor, StackId stack, TextId call_type) {
  const TextId program = catalog().actors[actor].program;
  const Key key{program, stack, call_type};
  return last_index_.get(key, [&]() -> std::uint32_t& {
    const auto [entry, is_new] = indexes_.try_emplace(key, rows_.size());
    if (is_new) rows_.push_back({program, stack, call_type});
    return entry->second;
  });
}

void StackStats::call(const Call& row) {
  const bool has_stack = row.stack != StackId::none;
  const std::uint32_t index = index_of(row.actor, row.stack, has_stack ? row.type : TextId::none);
  const auto early = early_bytes_.extract(row.id);
  rows_[index].cost += {1, early ? early.mapped().second : 0,
                        counts_in_latency(row, catalog()) ? row.latency.storage : 0};
  seen_.insert(row.id);
  if (!has_stack) return;
  if (raw(row.id) >= std::ssize(index_by_call_)) index_by_call_.resize(raw(row.id) + 1);
  index_by_call_[raw(row.id)] = index + 1;
}

void StackStats::transfer(const Transfer& row) {
  if (!row.on_leaf_disk() || !moves_bytes(row.request.extent.type)) return;
  for (const Cause& cause : row.causes) {
    const CallId call = cause.charge.call;
    if (call != CallId::none && !seen_.contains(call)) {
      early_bytes_.try_emplace(call, cause.charge.actor, 0).first->second.second += cause.bytes;
      continue;
    }
    const std::uint32_t known =
        raw(call) < std::ssize(index_by_call_) ? index_by_call_[raw(call)] : 0;
    const std::uint32_t index = known != 0 ? known - 1 : index_of(cause.charge.actor, {}, {});
    rows_[index].cost.bytes += cause.bytes;
  }
}

// A filter can keep a call's bytes and leave out its row.
void StackStats::finish(const Summary& /*summary*/) {
  for (const auto& [call, early] : std::exchange(early_bytes_, {})) {
    const std::uint32_t index = index_of(early.first, {}, {});
    rows_[index].cost.bytes += early.second;
  }
}

std::vector<StackStats::Function> StackStats::rank_functions(StackMeasure measure,
                                                             std::size_t top) const {
  using Name = std::pair<std::string, TextId>;
  struct Sum {
    StackCost cost;
    const Row* last_row = nullptr;  // a recursive function counts once
    absl::flat_hash_set<const Name*>
        callees;  // null for a call into another object, or into the kernel
    std::map<std::pair<TextId, std::uint32_t>, std::int64_t> by_line;
  };
  std::map<Name, Sum> sums;
  ByFrame<std::pair<const Name, Sum>*> sum_of_frame;
  for (const Row& row : rows_) {
    if (row.cost.of(measure) == 0) continue;
    const Name* callee = nullptr;
    const std::vector<StackFrame>& frames = catalog().stacks[row.stack].frames;
    for (std::size_t index = 0; index < frames.size(); ++index) {
      if (is_inlined_from_library(frames, index, catalog())) continue;
      const StackFrame& frame = frames[index];
      auto& [name, sum] = *sum_of_frame.get(frame, [&] {
        return &*sums.try_emplace({function_name(frame, catalog()), frame.object}).first;
      });
      if (std::exchange(sum.last_row, &row) != &row) {
        sum.cost += row.cost;
        sum.by_line[{frame.source_file, frame.line}] += row.cost.of(measure);
        sum.callees.insert(callee != nullptr && callee->second == frame.object ? callee : nullptr);
      }
      callee = &name;
    }
  }
  std::vector<Function> functions;
  for (const auto& [name, sum] : sums) {
    if (starts_a_thread(name.first)) continue;
    const Name* only = sum.callees.size() == 1 ? *sum.callees.begin() : nullptr;
    if (only != nullptr && sums.at(*only).cost.of(measure) == sum.cost.of(measure)) continue;
    const auto [file, line] = std::ranges::max_element(sum.by_line, {}, [](const auto& entry) {
                                return entry.second;
                              })->first;
    functions.push_back({name.first, name.second, sum.cost, file, line});
  }
  keep_largest(functions, top, [&](const Function& each) {
    return std::pair(each.cost.of(measure), std::string_view(each.name));
  });
  return functions;
}

}  // namespace iopro
