// Names the types of call, and tells what kind of call a name stands for. A system call has the
// name that strace gives it.
#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace iopro::link {

// `architectures` are the AUDIT_ARCH values of native and of compat system calls.
std::string call_name(std::uint32_t type, std::span<const std::uint32_t, 2> architectures);

// What the linker must know of a call's type to interpret the operations inside it.
struct CallTraits {
  bool transfers = false;  // its result is a count of the bytes that it read or wrote
  bool faults = false;     // it is a page fault
  bool maps =
      false;  // its faults are part of its job, as in mlock(), and not just on its arguments
};
CallTraits traits_of(std::string_view call_name);

}  // namespace iopro::link
