#include "profiler-core/sources/control/command.h"

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "profiler-core/error.h"
#include "profiler-core/io/find_program.h"

namespace iopro {

WrappedCommand::WrappedCommand(std::vector<std::string> words) : words_(std::move(words)) {
  const auto program = find_program(words_.front());
  if (!program) throw Error("{}: command not found, or not a program", words_.front());
  program_ = *program;
}

void WrappedCommand::start(const Signals& signals, const RaisedPriority& priority,
                           bool spare_stdout) {
  constexpr int kCannotRun = 126;
  std::vector<char*> arguments;
  for (std::string& word : words_) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  pid_ = ::fork();
  if (pid_ < 0) throw system_error("fork");
  if (pid_ > 0) return;
  priority.give_up();
  if (spare_stdout) ::dup2(STDERR_FILENO, STDOUT_FILENO);
  ::sigprocmask(SIG_SETMASK, &signals.original_mask(), nullptr);
  ::execvp(program_.c_str(), arguments.data());
  std::perror(program_.c_str());
  ::_exit(kCannotRun);
}

void WrappedCommand::pass_on(Signals::Caught signal) const {
  if (pid_ > 0 && !status_ && !signal.from_terminal && signal.number != Signals::kFinish) {
    ::kill(pid_, signal.number);
  }
}

std::optional<int> WrappedCommand::status() {
  constexpr int kSignalled = 128;
  if (int how = 0; !status_ && pid_ > 0 && ::waitpid(pid_, &how, WNOHANG) == pid_) {
    status_ = WIFSIGNALED(how) ? kSignalled + WTERMSIG(how) : WEXITSTATUS(how);
  }
  return status_;
}

}  // namespace iopro
