#include "profiler-core/sources/blktrace/losses.h"

#include <algorithm>

namespace iopro::blktrace {

Losses::Losses(std::vector<Loss> losses) {
  std::ranges::sort(losses, {}, &Loss::start);
  std::int64_t records = 0;
  for (const Loss& loss : losses) {
    if (spans_.empty() || spans_.back().end <= loss.start) {
      spans_.push_back({loss.start, loss.start, records, records});
    }
    spans_.back().end = std::max(spans_.back().end, loss.end);
    spans_.back().records_to_end = records += loss.records;
  }
}

std::span<const Losses::Span> Losses::overlapping(Nanos from, Nanos to) const {
  const auto first = std::ranges::upper_bound(spans_, from, {}, &Span::end);
  return {first, std::ranges::lower_bound(first, spans_.end(), to, {}, &Span::start)};
}

std::int64_t Losses::records_between(Nanos from, Nanos to) const {
  const auto spans = overlapping(from, to);
  return spans.empty() ? 0 : spans.back().records_to_end - spans.front().records_before;
}

Nanos Losses::hidden_wait(Nanos from, Nanos to) const {
  if (records_between(from, to) < 2) return kNone;
  const auto spans = overlapping(from, to);
  return std::max({spans.front().start - from, to - spans.back().end, Nanos{0}});
}

}  // namespace iopro::blktrace
