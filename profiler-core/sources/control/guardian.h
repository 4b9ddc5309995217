// A second process that cleans up after this one, if this one is killed.
#pragma once

#include <sys/types.h>

#include <functional>

#include "profiler-core/io/descriptor.h"

namespace iopro {

class Guardian {
 public:
  // Forks, so make it before any thread starts. The child calls `at_once`, and then `clean_up` if
  // this process ends without destroying the Guardian.
  Guardian(const std::function<void()>& at_once, const std::function<void()>& clean_up);
  Guardian(const Guardian&) = delete;
  Guardian& operator=(const Guardian&) = delete;
  ~Guardian();

 private:
  Descriptor pipe_to_child_;  // the child wakes when this is closed
  pid_t child_ = 0;
};

// Runs one step of a clean-up. An error is printed, not thrown, so that the next step still runs.
void attempt(const std::function<void()>& step) noexcept;

}  // namespace iopro
