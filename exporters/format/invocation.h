// Commands that the reader can paste into a shell to look closer at the same trace.
#pragma once

#include <string>
#include <string_view>

#include "exporters/format/value.h"

namespace iopro {

struct Invocation {
  std::string program = "iopro";
  std::string trace;
  bool repeatable = true;  // a pipe cannot be named again

  // "iopro SUBCOMMAND TRACE ARGUMENTS", or none if the trace cannot be read again.
  Value command(std::string_view subcommand, std::string_view arguments) const;
};

}  // namespace iopro
