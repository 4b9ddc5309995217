// Puts spans that overlap side by side, each in the lowest lane that is free.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "exporters/traces/timeline/span.h"

namespace iopro::timeline {

template <typename Value>
using MinHeap = std::priority_queue<Value, std::vector<Value>, std::greater<>>;

class Lanes {
 public:
  // Spans come in order of their start. There is no lane if `limit` are busy.
  std::optional<std::size_t> take(const Span& span, std::size_t limit) {
    for (; !busy_.empty() && busy_.top().first <= span.start; busy_.pop()) {
      free_.push(busy_.top().second);
    }
    if (busy_.size() >= limit) return std::nullopt;
    std::size_t lane = busy_.size();
    if (!free_.empty()) {
      lane = free_.top();
      free_.pop();
    }
    busy_.emplace(span.end, lane);
    return lane;
  }

 private:
  MinHeap<std::pair<Nanos, std::size_t>> busy_;
  MinHeap<std::size_t> free_;
};

}  // namespace iopro::timeline
