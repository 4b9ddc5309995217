// Takes a process's title from its command line, and leaves out its arguments, which may be secret.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace iopro {

struct CommandLine {
  std::string first;  // the first argument, which a program may have rewritten
  std::vector<std::string> further;
};

// Takes what /proc/PID/cmdline holds.
CommandLine split_command_line(std::string_view bytes);

// Some programs copy their arguments into their first one, so only the part of that which cannot be
// an argument is kept. `arguments` are the further ones that the process was once seen with.
std::string title_without_arguments(std::string_view first, std::string_view exe,
                                    const std::vector<std::string>& arguments);

}  // namespace iopro
