// Looks for a program as a shell would.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace iopro {

// On PATH, unless `name` has a slash.
std::optional<std::string> find_program(std::string_view name);

}  // namespace iopro
