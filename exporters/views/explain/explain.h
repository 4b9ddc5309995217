// `iopro explain`: why a call or a request took as long as it did.
#pragma once

#include "exporters/format/invocation.h"
#include "exporters/format/page.h"
#include "profiler-core/analysis/evidence.h"

namespace iopro {

struct ExplainOptions {
  Subjects subjects;
  bool every_step = false;
  Invocation invocation;
};

// `filtered` is read to choose what to explain, and then `whole` for all that it touched.
// Throws Error for an ID that is not there.
std::vector<Page> explain(const Pass& filtered, const Pass& whole, const ExplainOptions& options);

}  // namespace iopro
