#include "vcd/dump.h"

#include <algorithm>

#include "vcd/labels.h"

namespace iopro::vcd {
namespace {

using timeline::Span;
using timeline::Track;

// GTKWave draws an empty string as a flat line.
constexpr std::string_view kIdle = "s\\000";

// Moves through time, and writes a signal's value once all that happens at a moment is known.
class Sweep {
 public:
  Sweep(const timeline::Timeline& timeline, const View& view, Signals& signals, TextWriter& out,
        Nanos start)
      : labels_(timeline), view_(view), signals_(signals), out_(out), now_(start), stamp_(start) {}

  void draw(Span span) {
    advance(span.start);
    // Nothing would be left of a span of no length. A mark stays up until the next one.
    span.end = span.track == Track::mark ? kForever : std::max(span.end, span.start + 1);
    Signal& signal = signals_.place(span);
    touch(signal);
    signal.in_view |= span.start < view_.to && span.end > view_.from;
    if (is_level(span.track)) {
      signal.number = span.size;
      return;
    }
    if (signal.is_number) {
      if (span.unfinished) return;
      ++signal.number;
    } else {
      while (!signal.open.empty() && signal.open.back().end <= span.end) signal.open.pop_back();
      span.id = ++drawn_;
      signal.open.push_back(span);
    }
    if (span.end != kForever) ends_.push({span.end, &signal});
  }

  void finish() {
    while (!ends_.empty()) advance(ends_.top().time);
    advance(std::max(now_ + 1, view_.to));
    out_ << '#' << now_ << '\n';
  }

 private:
  static constexpr Nanos kForever = std::numeric_limits<Nanos>::max();

  struct End {
    Nanos time;
    Signal* signal;
    // Ties must not be broken by the signal's address, or two runs would write different files.
    bool operator>(const End& other) const { return time > other.time; }
  };

  void touch(Signal& signal) {
    if (!std::exchange(signal.changed, true)) changed_.push_back(&signal);
  }

  void advance(Nanos time) {
    for (; !ends_.empty() && ends_.top().time <= time; ends_.pop()) {
      const auto [end, signal] = ends_.top();
      step_to(end);
      touch(*signal);
      if (signal->is_number) --signal->number;
      while (!signal->open.empty() && signal->open.back().end <= end) signal->open.pop_back();
    }
    step_to(time);
  }

  void step_to(Nanos time) {
    if (time == now_) return;
    for (Signal* signal : changed_) write(*signal);
    changed_.clear();
    now_ = time;
  }

  void write(Signal& signal) {
    signal.changed = false;
    const std::int64_t value = signal.open.empty() ? signal.number : signal.open.back().id;
    if (std::exchange(signal.written, value) == value) return;
    if (std::exchange(stamp_, now_) != now_) out_ << '#' << now_ << '\n';
    if (signal.is_number) {
      signal.peak = std::max(signal.peak, value);
      out_ << 'r' << value;
    } else if (signal.open.empty()) {
      out_ << kIdle;
    } else {
      labels_.write(signal.open.back(), out_ << 's');
    }
    out_ << ' ' << signal.code << '\n';
  }

  Labels labels_;
  const View& view_;
  Signals& signals_;
  TextWriter& out_;
  Nanos now_;
  Nanos stamp_;  // the last time written
  std::int64_t drawn_ = 0;
  std::vector<Signal*> changed_;
  timeline::MinHeap<End> ends_;
};

}  // namespace

Nanos write_changes(timeline::Timeline& timeline, const View& view, Signals& signals,
                    TextWriter& out) {
  std::optional<Span> span = timeline.next();
  const Nanos start = span ? std::min(span->start, view.from) : view.from;
  Sweep sweep(timeline, view, signals, out, start);
  for (; span; span = timeline.next()) sweep.draw(*span);
  sweep.finish();
  return start;
}

void write_header(const Signals& signals, Nanos first_time, TextWriter& out) {
  out << "$version IOPro $end\n$timescale 1ns $end\n$scope module iopro $end\n";
  for (const Scope& scope : signals.scopes()) {
    out.print("$scope module {} $end\n", scope.name);
    for (const Signal* signal : scope.signals()) {
      out.print("$var {} {} {} $end\n", signal->is_number ? "real 64" : "string 1", signal->code,
                signal->name);
    }
    out << "$upscope $end\n";
  }
  out.print("$upscope $end\n$enddefinitions $end\n#{}\n$dumpvars\n", first_time);
  for (const Scope& scope : signals.scopes()) {
    for (const Signal* signal : scope.signals()) {
      out.print("{} {}\n", signal->is_number ? "r0" : kIdle, signal->code);
    }
  }
  out << "$end\n";
}

}  // namespace iopro::vcd
