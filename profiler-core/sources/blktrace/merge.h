// Puts the events of any number of sorted runs in blkparse's order: time, device, sequence number.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "profiler-core/sources/blktrace/record.h"
#include "profiler-core/sources/blktrace/survey.h"

namespace iopro::blktrace {

class RunCursor {
 public:
  explicit RunCursor(const Run& run) : rest_(run) {}

  // Moves to the next event, if there is one.
  bool step() {
    while (!rest_.bytes.empty()) {
      record_ = Record::parse(rest_.bytes, rest_.swapped);
      rest_.bytes.remove_prefix(record_.length());
      if (!record_.is_preamble()) return true;
    }
    return false;
  }
  const Record& record() const { return record_; }

 private:
  Run rest_;
  Record record_{};
};

template <typename Visit>
void merge(std::span<const Run> runs, const OnProgress& on_progress, Visit visit) {
  std::size_t unreported = 0;
  std::vector<RunCursor> cursors(runs.begin(), runs.end());
  std::vector<RunCursor*> heap;
  for (RunCursor& cursor : cursors) {
    if (cursor.step()) heap.push_back(&cursor);
  }
  const auto later = [](const RunCursor* left, const RunCursor* right) {
    const Record& a = left->record();
    const Record& b = right->record();
    if (a.time != b.time) return a.time > b.time;
    return std::tie(a.device, a.sequence, left) > std::tie(b.device, b.sequence, right);
  };
  std::ranges::make_heap(heap, later);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, later);
    RunCursor* cursor = heap.back();
    bool more = true;
    do {
      visit(cursor->record());
      unreported += cursor->record().length();
      if (unreported >= kProgressBytes) on_progress(std::exchange(unreported, 0));
      more = cursor->step();
    } while (more && (heap.size() == 1 || later(heap.front(), cursor)));
    if (more) {
      std::ranges::push_heap(heap, later);
    } else {
      heap.pop_back();
    }
  }
}

}  // namespace iopro::blktrace
