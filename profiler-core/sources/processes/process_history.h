// Keeps the descriptions of processes until the log is stored. One thread adds, and another writes.
#pragma once

#include <absl/container/btree_map.h>

#include <deque>
#include <mutex>

#include "profiler-core/sources/log/annotator.h"
#include "profiler-core/sources/processes/process_table.h"

namespace iopro {

class ProcessHistory {
 public:
  void add(Nanos time, std::vector<ProcessUpdate> updates);
  bool is_filling_up() const;

  // What ended before `start` is forgotten, so a later log must not start earlier.
  void begin_log(Nanos start);
  // With `keep`, the same can be written to another copy of the log.
  void write(AnnotationWriter& out, bool keep);

 private:
  struct Change {
    Nanos time;
    ProcessUpdate update;
  };

  void fold_oldest();

  mutable std::mutex mutex_;
  // The live processes, as they were before the oldest change.
  absl::btree_map<std::pair<Nanos, std::uint32_t>, ProcessDescription> before_;
  std::deque<Change> changes_;
  std::size_t bytes_ = 0;  // of the changes
  bool before_is_written_ = false;
  std::size_t written_ = 0;  // of the changes
};

}  // namespace iopro
