#include "profiler-core/sources/control/signals.h"

#include <unistd.h>

#include <algorithm>

namespace iopro {

Signals::Signals() {
  sigemptyset(&awaited_);
  for (const int signal : {SIGINT, SIGTERM, SIGCHLD, kFinish}) sigaddset(&awaited_, signal);
  // Under nohup, a recording outlives its terminal.
  struct sigaction hangup {};
  ::sigaction(SIGHUP, nullptr, &hangup);
  if (hangup.sa_handler != SIG_IGN) sigaddset(&awaited_, SIGHUP);
  // If this were ignored, children would end with no exit status.
  std::signal(SIGCHLD, SIG_DFL);
  blocked_ = awaited_;
  sigaddset(&blocked_, SIGPIPE);
  sigaddset(&blocked_, SIGXFSZ);
  ::pthread_sigmask(SIG_BLOCK, &blocked_, &original_);
}

Signals::~Signals() {
  const timespec none{};
  while (::sigtimedwait(&blocked_, nullptr, &none) > 0) {
  }
  ::pthread_sigmask(SIG_SETMASK, &original_, nullptr);
}

std::optional<Signals::Caught> Signals::wait(std::chrono::nanoseconds timeout) const {
  const auto nanoseconds = std::max<std::int64_t>(timeout.count(), 0);
  const timespec limit{nanoseconds / std::nano::den, nanoseconds % std::nano::den};
  siginfo_t info{};
  const int signal = ::sigtimedwait(&awaited_, &info, &limit);
  if (signal <= 0 || signal == SIGCHLD) return std::nullopt;
  return Caught{signal, info.si_code == SI_KERNEL};
}

void Signals::wake() { ::kill(::getpid(), SIGCHLD); }

}  // namespace iopro
