#include "exporters/format/invocation.h"

#include <fmt/core.h>

#include "profiler-core/io/text.h"

namespace iopro {

Value Invocation::command(std::string_view subcommand, std::string_view arguments) const {
  if (!repeatable) return Value::label("");
  const std::string line =
      fmt::format("{} {} {} {}", shell_word(program), subcommand,
                  shell_word(trace.starts_with('-') ? "./" + trace : trace), arguments);
  return Value::name(line).shown_as(line);
}

}  // namespace iopro
