#include "exporters/output/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"
#include "profiler-core/io/find_program.h"
#include "profiler-core/io/text.h"

namespace iopro {
namespace {

std::string last_words(const Descriptor& messages) {
  constexpr off_t kMost = 400;
  std::string text(kMost, '\0');
  const off_t from = std::max<off_t>(0, lseek(messages.get(), 0, SEEK_END) - kMost);
  text.resize(std::max<ssize_t>(0, pread(messages.get(), text.data(), text.size(), from)));
  text.erase(text.find_last_not_of(" \n") + 1);
  return text.empty() ? text : ": " + printable(text);
}

}  // namespace

Program::Program(std::string_view name, std::string_view package)
    : name_(name), path_(find_program(name).value_or("")) {
  if (path_.empty())
    throw Error("this needs the program {}; install the package {}", name, package);
}

void Program::run(const std::vector<std::string>& arguments, int input, int output) const {
  std::vector<std::string> words = {name_};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  for (std::size_t index = 0; index < words.size(); ++index) pointers[index] = words[index].data();

  const Descriptor nothing = open_file("/dev/null", O_RDONLY);
  const Descriptor messages = temporary_file();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input >= 0 ? input : nothing.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output >= 0 ? output : messages.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages.get(), STDERR_FILENO);
  pid_t child = 0;
  const mode_t usual = umask(0077);  // what it writes is as private as the recording
  errno = posix_spawn(&child, path_.c_str(), &actions, nullptr, pointers.data(), environ);
  umask(usual);
  posix_spawn_file_actions_destroy(&actions);
  if (errno != 0) throw system_error(path_);

  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw system_error(name_);
  }
  if (WIFSIGNALED(status)) {
    throw Error("{}: {}{}", name_, strsignal(WTERMSIG(status)), last_words(messages));
  }
  if (WEXITSTATUS(status) != 0) {
    throw Error("{} failed with status {}{}", name_, WEXITSTATUS(status), last_words(messages));
  }
}

}  // namespace iopro
