// What the first screen says about a run, in plain sentences.
#pragma once

#include "exporters/html/document.h"
#include "exporters/views/report/parts.h"

namespace iopro::html {

// `delays` is that section of the report. `slowest` is the explanation of the slowest call or
// request, or null if there is none.
Json headline_findings(const report::Findings& found, const Page& delays, const Page* slowest);

// The value of a field, which is not known if the page lacks it.
Value field_of(const Page& page, std::string_view key);

inline bool is_known(const Value& value) {
  return !std::holds_alternative<std::monostate>(value.datum);
}

}  // namespace iopro::html
