// What the commands that print a Page share.
#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "cli/trace_options.h"
#include "exporters/format/invocation.h"
#include "exporters/format/json.h"
#include "exporters/format/text.h"
#include "profiler-core/io/descriptor.h"

namespace iopro::cli {

// Names this program as its user did, who may not have it on PATH.
inline Invocation invocation_of(TraceOptions& trace) {
  const auto lasts = [](const std::filesystem::path& file) {
    return !file.native().starts_with("/dev/fd/") && !file.native().starts_with("/proc/self/") &&
           file != "/dev/stdin" && is_regular_file(file);
  };
  const bool is_repeatable =
      std::ranges::all_of(trace.open().files(), lasts) && trace.inputs.empty();
  return {program_invocation_name, trace.path, is_repeatable};
}

// Takes one page, or several.
inline void print_pages(const auto& pages, bool as_json) {
  write_all(STDOUT_FILENO, as_json ? render_json(pages) : render_text(pages), "standard output");
}

}  // namespace iopro::cli
