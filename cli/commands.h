// Each subcommand adds itself, with its options and a callback that runs it.
#pragma once

#include <CLI/CLI.hpp>

namespace iopro::cli {}  // namespace iopro::cli
