// Source lines and inlined functions, from DWARF.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <elfutils/libdw.h>

#include <memory>
#include <string>
#include <vector>

#include "profiler-core/sources/stacks/elf_file.h"

namespace iopro {

struct SourceFrame {
  std::string symbol;
  std::string file;
  std::uint32_t line = 0;
};

class DebugInfo {
 public:
  static bool needs_section(std::string_view name, const GElf_Shdr& header);

  // The file must outlive this.
  explicit DebugInfo(const ElfFile& file);

  // The functions that are inlined at the address, innermost first, and then the one that holds
  // them. It is empty if the address is not covered.
  std::vector<SourceFrame> frames_at(std::uint64_t address);

 private:
  // Finds which of some entries covers an address. libdw can do that only by a search through all,
  // or by a table that clang does not write.
  class Index {
   public:
    void add(Dwarf_Die entry);
    void sort();
    const Dwarf_Die* find(std::uint64_t address) const;

   private:
    struct Range {
      std::uint64_t start;
      std::uint64_t end;
      Dwarf_Die entry;
    };
    std::vector<Range> ranges_;
  };

  const Index& functions_of(Dwarf_Die unit);

  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf_;
  Index units_;
  absl::flat_hash_map<Dwarf_Off, Index> functions_;  // by unit
};

}  // namespace iopro
