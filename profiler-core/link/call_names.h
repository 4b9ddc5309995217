// The name of each type of call: strace's for a system call.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace iopro::link {

// `architectures` are the AUDIT_ARCH values of native and of compat system calls.
std::string call_name(std::uint32_t type, std::span<const std::uint32_t, 2> architectures);

}  // namespace iopro::link
