// The one exception for faults that users can act on. Its text names the cause.
#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <new>
#include <stdexcept>
#include <system_error>

namespace iopro {

class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

struct OutOfMemory : std::bad_alloc {
  const char* what() const noexcept override { return "out of memory"; }
};

// For what a C library has allocated.
template <typename Object>
Object* allocated(Object* object) {
  if (object == nullptr) throw OutOfMemory();
  return object;
}

// "`what`: No such file or directory", from errno.
inline Error system_error(std::string_view what) {
  return Error("{}: {}", what, std::generic_category().message(errno));
}

}  // namespace iopro
