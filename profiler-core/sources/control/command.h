// The program that a recording wraps.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "profiler-core/sources/control/priority.h"
#include "profiler-core/sources/control/signals.h"

namespace iopro {

class WrappedCommand {
 public:
  // Finds the program, so that a slip is caught before anything has changed.
  explicit WrappedCommand(std::vector<std::string> words);

  // It gets the signal mask and the priority that this process began with. With `spare_stdout`,
  // what it prints there goes to standard error.
  void start(const Signals& signals, const RaisedPriority& priority, bool spare_stdout);
  void pass_on(Signals::Caught signal) const;
  // As a shell gives it, once the program has ended.
  std::optional<int> status();
  bool running() { return pid_ > 0 && !status(); }

 private:
  std::vector<std::string> words_;
  std::string program_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace iopro
