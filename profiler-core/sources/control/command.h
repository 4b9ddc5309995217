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
  // Finds the program, so that a mistyped name is caught before recording starts.
  explicit WrappedCommand(std::vector<std::string> words);

  // The program gets the signal mask and the priority that this process began with. With
  // `spare_stdout`, its standard output is redirected to standard error.
  void start(const Signals& signals, const RaisedPriority& priority, bool spare_stdout);
  // Forwards a signal, unless the program got it too or it was meant for the recorder alone.
  void pass_on(Signals::Caught signal) const;
  // The exit status as a shell would give it, or nothing while the program runs.
  std::optional<int> status();
  bool running() { return pid_ > 0 && !status(); }

 private:
  std::vector<std::string> words_;
  std::string program_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace iopro
