// A scratch folder in which tests run programs as a user would.
#pragma once

#include <filesystem>
#include <string>

namespace iopro::test {

class Shell {
 public:
  Shell();
  Shell(const Shell&) = delete;
  Shell& operator=(const Shell&) = delete;
  ~Shell();

  std::filesystem::path path(const std::string& name) const { return folder_ / name; }
  void write(const std::string& name, const std::string& content) const;
  std::string read(const std::string& name) const;

  // Runs bash in the folder, and gives its standard output. Throws, with its standard error, if it
  // fails.
  std::string run(const std::string& script) const;

 private:
  std::filesystem::path folder_;
};

}  // namespace iopro::test
