// Finds the two spans at the ends of each arrow from a call to a request, in bounded memory: a link
// may be known long before or after either of them.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exporters/traces/timeline/span.h"
#include "profiler-core/io/external_sorter.h"

namespace iopro::perfetto {

class Arrows {
 public:
  void link(CallId call, RequestId request);
  void add(const timeline::Span& span);
  // The IDs of a span's arrows. Call it for every span in order, after the last link() and add().
  std::span<const std::uint64_t> of(const timeline::Span& span);

 private:
  // Sorted, these give for each call or request the start of its span, followed by its arrows.
  struct Note {
    bool of_request;
    std::int64_t row;
    std::uint64_t arrow;
    Nanos start;
    timeline::Track track;
    auto operator<=>(const Note&) const = default;
  };
  struct End {
    Nanos start;
    timeline::Track track;
    std::int64_t row;
    std::uint64_t arrow;
    auto operator<=>(const End&) const = default;
  };

  void join();

  std::optional<ExternalSorter<Note>> notes_{std::in_place};
  ExternalSorter<End> ends_;
  const End* next_ = nullptr;
  std::uint64_t last_arrow_ = 0;
  std::vector<std::uint64_t> found_;
};

}  // namespace iopro::perfetto
