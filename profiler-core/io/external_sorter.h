// Sorts any number of plain records in bounded memory: sorted runs go to a temporary file, and are
// merged from there. Equal records keep their order.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <type_traits>
#include <vector>

#include "profiler-core/io/spill_file.h"

namespace iopro {

template <typename Record, typename Less = std::less<>>
class ExternalSorter {
  static_assert(std::is_trivially_copyable_v<Record>);

 public:
  // While a run is being sorted, memory use rises to one and a half times `memory_bytes`.
  explicit ExternalSorter(std::size_t memory_bytes = std::size_t{32} << 20, Less less = {})
      : capacity_(std::max<std::size_t>(memory_bytes / sizeof(Record), 1)), less_(less) {}

  void add(const Record& record) {
    if (held_.size() == capacity_) spill();
    if (held_.empty()) held_.reserve(capacity_);
    held_.push_back(record);
  }

  // After the last add(): each record in order, valid until the next call, and then null.
  const Record* next() {
    if (!std::exchange(merging_, true)) {
      start_merge();
    } else if (!runs_.empty()) {
      advance();
    }
    return runs_.empty() ? nullptr : &runs_.front().head();
  }

  template <typename Visit>
  void drain(Visit visit) {
    while (const Record* record = next()) visit(*record);
  }

 private:
  struct Run {
    std::size_t unread = 0;  // in the file, counted in records
    std::size_t end = 0;
    std::vector<Record> buffer;
    std::size_t at = 0;

    const Record& head() const { return buffer[at]; }
  };

  void sort_held() {
    if (!std::is_sorted(held_.begin(), held_.end(), less_)) {
      std::stable_sort(held_.begin(), held_.end(), less_);
    }
  }

  void spill() {
    sort_held();
    const std::size_t start = runs_.empty() ? 0 : runs_.back().end;
    file_.append(std::as_bytes(std::span(held_)));
    runs_.push_back({start, start + held_.size()});
    held_.clear();
  }

  bool refill(Run& run) {
    run.buffer.resize(std::min(share_, run.end - run.unread));
    file_.read(run.unread * sizeof(Record), std::as_writable_bytes(std::span(run.buffer)));
    run.unread += run.buffer.size();
    run.at = 0;
    return !run.buffer.empty();
  }

  bool later(const Run& a, const Run& b) const {
    return a.end > b.end ? !less_(a.head(), b.head()) : less_(b.head(), a.head());
  }
  auto heap_order() const {
    return [this](const Run& a, const Run& b) { return later(a, b); };
  }

  void start_merge() {
    if (held_.empty()) return;
    if (runs_.empty()) {
      sort_held();
      runs_.push_back({.buffer = std::move(held_)});
      return;
    }
    spill();
    held_ = std::vector<Record>();
    constexpr std::size_t kFewest = 16;
    constexpr std::size_t kMost = 4096;
    share_ = std::clamp(capacity_ / runs_.size(), kFewest, kMost);
    for (Run& run : runs_) refill(run);
    std::make_heap(runs_.begin(), runs_.end(), heap_order());
  }

  void advance() {
    Run& first = runs_.front();
    if (++first.at == first.buffer.size() && !refill(first)) {
      std::swap(first, runs_.back());
      runs_.pop_back();
    }
    // Restores the heap from the top down. Runs of a trace seldom overlap, so this mostly stops at
    // once.
    for (std::size_t at = 0, child = 1; child < runs_.size(); at = child, child = 2 * at + 1) {
      if (child + 1 < runs_.size() && later(runs_[child], runs_[child + 1])) ++child;
      if (!later(runs_[at], runs_[child])) break;
      std::swap(runs_[at], runs_[child]);
    }
  }

  std::size_t capacity_;
  Less less_;
  std::vector<Record> held_;
  SpillFile file_;
  std::vector<Run> runs_;  // a heap while merging
  std::size_t share_ = 0;  // of the memory, for each run
  bool merging_ = false;
};

}  // namespace iopro
