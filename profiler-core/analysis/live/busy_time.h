// For how long a disk had at least one request, from requests that come in the order of their ends.
#pragma once

#include <algorithm>
#include <vector>

#include "profiler-core/model/units.h"

namespace iopro {

class BusyTime {
 public:
  // Returns how much of the span no earlier one has covered.
  Nanos add(Nanos start, Nanos end) {
    if (spans_.empty() || start <= spans_.back().end || spans_.size() == kMostSpans)
      return merge(start, end);
    spans_.push_back({start, end});
    return end - start;
  }

  Nanos last_end() const { return spans_.empty() ? kNone : spans_.back().end; }

 private:
  [[gnu::noinline]] Nanos merge(Nanos start, Nanos end) {
    Span span{std::max(start, forgotten_until_), std::max(end, forgotten_until_)};
    Nanos covered = 0;
    for (; !spans_.empty() && spans_.back().end >= span.start; spans_.pop_back()) {
      const Span& earlier = spans_.back();
      covered += earlier.end - earlier.start;
      span = {std::min(span.start, earlier.start), std::max(span.end, earlier.end)};
    }
    if (spans_.size() == kMostSpans) {
      forgotten_until_ = spans_[kMostSpans / 2 - 1].end;
      spans_.erase(spans_.begin(), spans_.begin() + kMostSpans / 2);
    }
    spans_.push_back(span);
    return span.end - span.start - covered;
  }

  struct Span {
    Nanos start = 0;
    Nanos end = 0;
  };
  // A long request can cover the pauses between this many shorter ones.
  static constexpr std::size_t kMostSpans = 2048;

  std::vector<Span> spans_;  // in order, and apart from each other
  Nanos forgotten_until_ = 0;
};

}  // namespace iopro
