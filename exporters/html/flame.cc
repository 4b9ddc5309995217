#include "exporters/html/flame.h"

#include <map>

#include "exporters/traces/stacks/profile.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro::html {
namespace {

constexpr std::size_t kMostFrames = 5000;

struct Frame {
  int depth = 0;
  StackCost cost;
  std::map<std::string, std::size_t> callees;
  bool is_shown = false;
};

// The first frame is the root.
std::deque<Frame> merge_stacks(const StackStats& stats) {
  const Catalog& catalog = stats.catalog();
  std::deque<Frame> frames(1);
  for (const StackStats::Row& row : stats.rows()) {
    if (row.cost.bytes + row.cost.time == 0) continue;
    Frame* frame = &frames.front();
    frame->cost += row.cost;
    const auto enter = [&](std::string name) {
      const auto [callee, is_new] = frame->callees.try_emplace(std::move(name), frames.size());
      if (is_new) frames.push_back({frame->depth + 1});
      frame = &frames[callee->second];
      frame->cost += row.cost;
    };
    enter(std::string(outermost_frame(row, catalog)));
    const std::vector<StackFrame>& stack = catalog.stacks[row.stack].frames;
    for (auto each = stack.rbegin(); each != stack.rend(); ++each) {
      enter(function_name(*each, catalog));
    }
    enter(innermost_frame(row, catalog));
  }
  return frames;
}

// A caller is at least as wide as its callee, and so is shown whenever that is.
void choose_widest(std::deque<Frame>& frames) {
  const StackCost total = frames.front().cost;
  const auto share = [](std::int64_t part, std::int64_t whole) {
    return Value::Fraction{part, std::max<std::int64_t>(whole, 1)}.quotient();
  };
  std::vector<Frame*> widest;
  for (Frame& frame : frames) widest.push_back(&frame);
  keep_largest(widest, kMostFrames, [&](const Frame* frame) {
    return std::pair(
        std::max(share(frame->cost.bytes, total.bytes), share(frame->cost.time, total.time)),
        -frame->depth);
  });
  for (Frame* frame : widest) frame->is_shown = true;
}

}  // namespace

Json flame_frames(const StackStats& stats) {
  Json shown = Json::array();
  if (stats.catalog().stacks.count() == 0) return shown;
  std::deque<Frame> frames = merge_stacks(stats);
  choose_widest(frames);
  std::vector<std::pair<std::string_view, std::size_t>> to_visit{{"all", 0}};
  while (!to_visit.empty()) {
    const auto [name, index] = to_visit.back();
    to_visit.pop_back();
    const Frame& frame = frames[index];
    if (!frame.is_shown) continue;
    shown.push_back({frame.depth, display_text(name), frame.cost.bytes, frame.cost.time});
    to_visit.insert(to_visit.end(), frame.callees.rbegin(), frame.callees.rend());
  }
  return shown;
}

}  // namespace iopro::html
