// Cuts a recording into intervals of time, for views that show one after another.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "profiler-core/model/sink.h"

namespace iopro {

struct Interval {
  Nanos start = 0;
  Nanos end = 0;
  std::int64_t events_lost = 0;
  bool has_gap = false;  // the loss is counted where a gap begins, but it may span many intervals

  Nanos length() const { return end - start; }
};

struct IntervalOptions {
  Nanos length = 1'000'000'000;
  // Since the start of the trace. Earlier rows count in the first interval. There are intervals
  // after `to` only as far as there are rows.
  Nanos from = kNone;
  Nanos to = kNone;
};

// Hands rows on to an aggregating sink, and calls `on_end` between the rows of two intervals. A row
// belongs to the interval in which it ends. It is a template so that the sink's code is inlined.
template <typename Inner>
class InIntervals final : public Sink {
 public:
  using OnEnd = std::function<void(const Interval&, const Catalog&)>;

  InIntervals(const IntervalOptions& options, Inner& inner, OnEnd on_end)
      : options_(options), inner_(inner), on_end_(std::move(on_end)) {}

  Wants wants() const override { return inner_.wants(); }
  Ignores ignores() const override { return inner_.ignores(); }
  bool can_forget() const override { return inner_.can_forget(); }
  void keep(IdsInUse& ids) const override { inner_.keep(ids); }
  void forget(const IdsInUse& ids) override { inner_.forget(ids); }

  void begin(const Catalog& catalog) override {
    catalog_ = &catalog;
    begin_interval(catalog.info.start + std::max<Nanos>(options_.from, 0));
    inner_.begin(catalog);
  }

  void delay(const Delay& row) override {
    advance(row.call_end);
    inner_.delay(row);
  }
  void call(const Call& row) override {
    advance(row.end);
    inner_.call(row);
  }
  void cache_op(const CacheOp& row) override {
    advance(row.end);
    inner_.cache_op(row);
  }
  void service(const Service& row) override { inner_.service(row); }
  void commit(const Commit& row) override {
    advance(row.end);
    inner_.commit(row);
  }
  void cause(const Cause& row) override { inner_.cause(row); }
  void bio(const Bio& row) override {
    advance(row.end);
    inner_.bio(row);
  }
  void request(const Request& row, std::span<const RequestBio> bios,
               std::span<const Command> commands) override {
    advance(row.end);
    inner_.request(row, bios, commands);
  }
  void gap(const Gap& row) override {
    advance(row.start);
    current_.events_lost += std::max<std::int64_t>(row.lost, 0);
    current_.has_gap = true;
    gap_end_ = row.end;
    inner_.gap(row);
  }
  void idle(Nanos time) override { advance(limited(time)); }

  // The last interval is as long as what is left.
  void finish(const Summary& summary) override {
    const Nanos end = limited(summary.end);
    advance(end);
    if (end > current_.start) current_.end = end;
    on_end_(current_, *catalog_);
  }

 private:
  Nanos limited(Nanos time) const {
    return options_.to == kNone ? time : std::min(time, catalog_->info.start + options_.to);
  }
  void begin_interval(Nanos start) {
    current_ = {.start = start, .end = start + options_.length, .has_gap = gap_end_ > start};
  }
  void advance(Nanos time) {
    if (time > current_.end) [[unlikely]] {
      end_intervals_before(time);
    }
  }
  [[gnu::noinline]] void end_intervals_before(Nanos time) {
    while (time > current_.end) {
      on_end_(current_, *catalog_);
      begin_interval(current_.end);
    }
  }

  IntervalOptions options_;
  Inner& inner_;
  OnEnd on_end_;
  const Catalog* catalog_ = nullptr;
  Interval current_;
  Nanos gap_end_ = kNone;
};

}  // namespace iopro
