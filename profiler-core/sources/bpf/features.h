// The programs come in groups that only make sense together. If one hook of such a feature is
// missing from a kernel, the whole feature is left out, and the trace says so.
#pragma once

#include <linux/iopro.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace iopro::bpf {

struct Feature {
  std::string_view name;  // as in the sections of its programs
  std::string_view what;  // for "this kernel has no hook for .."
  std::uint32_t layers;   // it is needed if any of these is on
  // If its hooks are in a module. Where that is not loaded, there is nothing to record.
  std::string_view module;
  std::string_view needs;  // another feature, without which this one would mislead
  // The system calls that end at its RAW_PATH_CALL_END, with spaces between them.
  std::string_view path_calls;
};

std::span<const Feature> features();
// The modules that hold hooks, where they are not built in.
std::vector<std::string_view> hooked_modules();
// Adds the iopro_call_type of each of the feature's path calls, for native and 32-bit programs.
void append_path_calls(const Feature& feature, std::span<const std::uint32_t, 2> architectures,
                       std::vector<std::uint32_t>& to);

}  // namespace iopro::bpf
