// The signals of a waveform, by group, and the moment that it opens on.
#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "exporters/traces/timeline/lanes.h"
#include "exporters/traces/timeline/timeline.h"

namespace iopro::vcd {

struct View {
  Nanos from = 0;
  Nanos to = 0;
  timeline::GroupId group{};  // to be shown first
  std::string caption;
};

struct Signal {
  std::string name;
  std::string code;  // what value changes call it
  timeline::Track track{};
  bool is_number = false;
  bool in_view = false;  // something happens on it in the first view
  std::int64_t peak = 0;

  std::int64_t number = 0;
  std::vector<timeline::Span> open;  // nested spans, outermost first; the last one is shown
  std::int64_t written = 0;          // the last value written: a number, or a span's serial number
  bool changed = false;
};

// The signals of one track, which are made as they are needed.
struct Row {
  timeline::Lanes allocator;
  std::vector<Signal*> lanes;
  Signal* counter = nullptr;  // of the spans that got no lane, or a level
};

struct Scope {
  timeline::Group::Kind kind{};
  std::string name;     // a VCD identifier
  std::string title;    // printable
  bool folded = false;  // stands for all groups past the limit, and has only counters
  std::array<Row, timeline::kTracks> rows;

  std::vector<const Signal*> signals() const;
};

class Signals {
 public:
  // The busiest groups of each kind get a scope of their own, as does the view's.
  Signals(const timeline::Timeline& timeline, const View& view);

  // From the top of the stack down.
  const std::deque<Scope>& scopes() const { return scopes_; }
  // Where a span is drawn or counted. Spans come in order of their start.
  Signal& place(const timeline::Span& span);

 private:
  Signal& add_signal(timeline::Track track, std::string name, bool is_number);

  std::deque<Scope> scopes_;
  std::vector<Scope*> by_group_;
  std::deque<Signal> signals_;
};

}  // namespace iopro::vcd
