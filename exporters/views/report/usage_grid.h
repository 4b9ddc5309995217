// The columns that every ranking of owners and files shares.
#pragma once

#include <string>
#include <vector>

#include "exporters/views/report/parts.h"

namespace iopro::report {

class UsageGrid {
 public:
  // The usage stands between the columns `before` and `after`.
  UsageGrid(Page& page, const Findings& found, std::string key, std::vector<Page::Column> before,
            const std::vector<Page::Column>& after = {})
      : blktrace_(!found.has_causes()) {
    const auto heading = [&](const char* text, bool shown) {
      return shown && !blktrace_ ? text : "";
    };
    // Names need the room more than a direction that nothing went in.
    const Usage& total = found.ledger.total;
    const bool reads = total.read.program + total.read.disk() > 0;
    const bool writes = total.written.program + total.written.disk() > 0;
    const bool roomy = before.size() + after.size() == 1;
    before.insert(before.end(),
                  {{"calls", heading("calls", roomy)},
                   {"call_ns", ""},
                   {"program_read_bytes", heading("read", reads)},
                   {"disk_read_bytes", blktrace_ ? "read" : heading("from disk", reads)},
                   {"program_written_bytes", heading("wrote", writes)},
                   {"disk_written_bytes", blktrace_ ? "written" : heading("to disk", writes)},
                   {"data_written_bytes", ""},
                   {"journal_written_bytes", ""},
                   {"metadata_written_bytes", ""}});
    before.insert(before.end(), after.begin(), after.end());
    grid_ = &page.grid(std::move(key), "", std::move(before));
  }

  void add(std::vector<Value> before, const Usage& usage, const std::vector<Value>& after = {}) {
    const auto known = [&](Value value) { return blktrace_ ? Value{} : std::move(value); };
    before.insert(before.end(),
                  {known(Value::count(usage.calls)), known(Value::time(usage.call_time)),
                   known(Value::size(usage.read.program)), Value::size(usage.read.disk()),
                   known(Value::size(usage.written.program)), Value::size(usage.written.disk()),
                   known(Value::size(usage.written.of(IoClass::data))),
                   known(Value::size(usage.written.of(IoClass::journal))),
                   known(Value::size(usage.written.of(IoClass::metadata)))});
    before.insert(before.end(), after.begin(), after.end());
    grid_->add(std::move(before));
  }

  void hide() { grid_->hide(); }

 private:
  bool blktrace_;
  Page::Grid* grid_;
};

}  // namespace iopro::report
