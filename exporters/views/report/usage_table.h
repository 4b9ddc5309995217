// The columns that every ranking of owners and files shares.
#pragma once

#include <string>
#include <vector>

#include "exporters/views/report/parts.h"

namespace iopro::report {

class UsageTable {
 public:
  // The usage stands between the columns `before` and `after`.
  UsageTable(Page& page, const Findings& found, std::string key, std::vector<Page::Column> before,
             const std::vector<Page::Column>& after = {})
      : has_causes_(found.has_causes()) {
    const auto heading = [&](const char* text, bool shown) {
      return shown && has_causes_ ? text : "";
    };
    // If nothing was read, or nothing written, those columns give their room to the names.
    const Usage& total = found.ledger.total;
    const bool reads = total.read.program + total.read.disk() > 0;
    const bool writes = total.written.program + total.written.disk() > 0;
    const bool roomy = before.size() + after.size() == 1;
    before.insert(before.end(),
                  {{"calls", heading("calls", roomy)},
                   {"call_ns", ""},
                   {"program_read_bytes", heading("read", reads)},
                   {"disk_read_bytes", has_causes_ ? heading("from disk", reads) : "read"},
                   {"program_written_bytes", heading("wrote", writes)},
                   {"disk_written_bytes", has_causes_ ? heading("to disk", writes) : "written"},
                   {"data_written_bytes", ""},
                   {"journal_written_bytes", ""},
                   {"metadata_written_bytes", ""}});
    before.insert(before.end(), after.begin(), after.end());
    table_ = &page.table(std::move(key), "", std::move(before));
  }

  void add(std::vector<Value> before, const Usage& usage, const std::vector<Value>& after = {}) {
    const auto known = [&](Value value) { return has_causes_ ? std::move(value) : Value{}; };
    before.insert(before.end(),
                  {known(Value::count(usage.calls)), known(Value::time(usage.call_time)),
                   known(Value::size(usage.read.program)), Value::size(usage.read.disk()),
                   known(Value::size(usage.written.program)), Value::size(usage.written.disk()),
                   known(Value::size(usage.written.of(IoClass::data))),
                   known(Value::size(usage.written.of(IoClass::journal))),
                   known(Value::size(usage.written.of(IoClass::metadata)))});
    before.insert(before.end(), after.begin(), after.end());
    table_->add(std::move(before));
  }

  void hide_from_people() { table_->for_people = false; }

 private:
  bool has_causes_;
  Page::Table* table_;
};

}  // namespace iopro::report
