// Blocks the signals that end a recording, so that they can be waited for instead.
#pragma once

#include <chrono>
#include <csignal>
#include <optional>

namespace iopro {

class Signals {
 public:
  // Asks a recorder to finish its file and leave its command alone.
  static constexpr int kFinish = SIGUSR1;

  struct Caught {
    int number = 0;
    bool from_terminal = false;  // then the whole process group has had it
  };

  // Make it before any thread starts. Writes that would raise a signal fail instead.
  Signals();
  Signals(const Signals&) = delete;
  Signals& operator=(const Signals&) = delete;
  ~Signals();

  // Returns nothing at the timeout, when a child ends, or after wake().
  std::optional<Caught> wait(std::chrono::nanoseconds timeout) const;
  static void wake();

  // The signals that were blocked before, for a child to start with.
  const sigset_t& original_mask() const { return original_; }

 private:
  sigset_t awaited_{};
  sigset_t blocked_{};
  sigset_t original_{};
};

}  // namespace iopro
