// FST, GTKWave's compact form of a dump, made by its own converter.
#pragma once

#include <filesystem>
#include <string_view>

#include "exporters/output/program.h"

namespace iopro::vcd {

class FstConverter {
 public:
  // Reads `dump` from its start. `name` is for errors.
  void convert(int dump, const std::filesystem::path& fst, std::string_view name) const;

 private:
  Program program_{"vcd2fst", "gtkwave"};
};

}  // namespace iopro::vcd
