// The name of each type of call: strace's for a system call.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace iopro::link {

// `architectures` are the AUDIT_ARCH values of native and of compat system calls.
std::string call_name(std::uint32_t type, std::span<const std::uint32_t, 2> architectures);

// What the operations inside a call can tell of it.
struct CallTraits {
  bool transfers = false;  // its result is a count of the bytes that it read or wrote
  bool faults = false;     // it is a page fault
  bool maps = false;       // page faults are its business, and not just the way to its arguments
};
CallTraits traits_of(std::string_view call_name);

}  // namespace iopro::link
