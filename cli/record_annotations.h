// The options of `record` that add to what the recorder sees: stacks, and processes' arguments.
#pragma once

#include <CLI/CLI.hpp>

#include "profiler-core/sources/control/record.h"

namespace iopro::cli {

// `options` must live as long as `command`.
void add_annotation_options(CLI::App& command, RecordOptions& options);
// Throws Error if the options that were given do not go together.
void check_annotation_options(const CLI::App& command, const RecordOptions& options);

}  // namespace iopro::cli
