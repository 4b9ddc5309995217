// The names of the functions in an ELF file's symbol tables.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/sources/stacks/elf_file.h"

namespace iopro {

// Makes a C++ or Rust name readable, without its parameters. Any other name stays as it is.
std::string demangle(const std::string& name);

class Symbols {
 public:
  static bool needs_section(std::string_view name, const GElf_Shdr& header);

  // The file must outlive this.
  void add(const ElfFile& file);
  // Demangled, or empty if no function covers the address.
  std::string name_at(std::uint64_t address) const;

 private:
  struct Symbol {
    std::uint64_t start;
    std::uint64_t size;
    const char* name;
  };

  std::vector<Symbol> symbols_;  // in order of address
};

}  // namespace iopro
