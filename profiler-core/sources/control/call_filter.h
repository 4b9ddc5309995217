// The filters of `iopro record`, which are tested on calls as they happen and not on a trace. They
// are those on a call's process, thread, user, name and type.
#pragma once

#include <linux/audit.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "profiler-core/filter/filter.h"

namespace iopro {

// How this machine numbers its native and its compat system calls.
#if defined(__aarch64__)
inline constexpr std::array<std::uint32_t, 2> kArchitectures{AUDIT_ARCH_AARCH64, AUDIT_ARCH_ARM};
#else
inline constexpr std::array<std::uint32_t, 2> kArchitectures{AUDIT_ARCH_X86_64, AUDIT_ARCH_I386};
#endif

struct Caller {
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::uint32_t uid = 0;
  std::string_view comm;
  std::string_view program;  // its main thread's name
};

bool caller_matches(const Filter& filter, const Caller& caller);

// Each iopro_call_type whose name matches one of the globs, in ascending order. Throws Error for a
// glob that matches none.
std::vector<std::uint32_t> call_types_named(const std::vector<std::string>& patterns);

// The first and the last of each run of consecutive numbers.
std::vector<std::pair<std::uint32_t, std::uint32_t>> as_ranges(
    std::span<const std::uint32_t> ascending);

}  // namespace iopro
