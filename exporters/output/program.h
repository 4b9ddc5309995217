// Runs an outside program that only some outputs need.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace iopro {

class Program {
 public:
  // Looks on PATH, so make one before long work. If it is missing, the error names `package`.
  Program(std::string_view name, std::string_view package);

  // Waits for its end. `input` and `output` are descriptors for it; -1 is none. Anything else
  // that it prints is kept back, and becomes part of the error if it fails.
  void run(const std::vector<std::string>& arguments, int input = -1, int output = -1) const;

 private:
  std::string name_;
  std::string path_;
};

}  // namespace iopro
