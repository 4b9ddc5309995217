#include "profiler-core/sources/control/guardian.h"

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "profiler-core/error.h"
#include "profiler-core/io/text.h"

namespace iopro {

Guardian::Guardian(const std::function<void()>& at_once, const std::function<void()>& clean_up) {
  Pipe pipe = make_pipe();
  child_ = ::fork();
  if (child_ < 0) throw system_error("fork");
  if (child_ > 0) {
    pipe_to_child_ = std::move(pipe.writer);
    return;
  }

  // A session of its own keeps signals to the parent's process group away.
  ::setsid();
  pipe.writer = {};
  attempt(at_once);
  attempt([&] {
    std::byte nothing{};
    read_some(pipe.reader.get(), {&nothing, 1}, "pipe");
  });
  attempt(clean_up);
  ::_exit(0);
}

Guardian::~Guardian() {
  ::kill(child_, SIGKILL);
  ::waitpid(child_, nullptr, 0);
}

void attempt(const std::function<void()>& step) noexcept {
  try {
    step();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "iopro: %s\n", printable_message(error.what()).c_str());
  }
}

}  // namespace iopro
