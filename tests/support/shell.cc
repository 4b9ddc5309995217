#include "tests/support/shell.h"

#include <cstdlib>
#include <fstream>
#include <sstream>

#include "profiler-core/error.h"

namespace iopro::test {

Shell::Shell() {
  std::string pattern = "/tmp/iopro-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw system_error(pattern);
  folder_ = pattern;
}

Shell::~Shell() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

void Shell::write(const std::string& name, const std::string& content) const {
  std::ofstream(path(name)) << content;
}

std::string Shell::read(const std::string& name) const {
  std::ostringstream content;
  content << std::ifstream(path(name)).rdbuf();
  return content.str();
}

std::string Shell::run(const std::string& script) const {
  write(".script", script);
  const std::string command =
      "cd " + folder_.native() + " && bash -eo pipefail .script </dev/null >.out 2>.err";
  // NOLINTNEXTLINE(cert-env33-c): a shell is the point
  if (std::system(command.c_str()) != 0) throw Error("{}\nfailed: {}", script, read(".err"));
  return read(".out");
}

}  // namespace iopro::test
