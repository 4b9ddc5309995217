// `iopro explain`: why a call or a request took as long as it did.
#pragma once

#include "exporters/format/invocation.h"
#include "exporters/format/page.h"
#include "profiler-core/filter/filter.h"

namespace iopro {

struct ExplainOptions {
  CallId call{};
  RequestId request{};
  // With no ID: so many calls, or requests if there are no calls. 0 is for the call that fired the
  // trigger, or else the slowest.
  std::size_t slowest = 0;
  bool every_step = false;
  bool filtered = false;
  Invocation invocation;
};

// `filtered` is read to choose what to explain, and then `whole` for all that it touched.
// Throws Error for an ID that is not there.
std::vector<Page> explain(const Pass& filtered, const Pass& whole, const ExplainOptions& options);

}  // namespace iopro
