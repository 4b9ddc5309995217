#include "profiler-core/sources/stacks/symbols.h"

// Or libiberty would declare basename() again, in another way than libc.
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

namespace iopro {
namespace {

// Without the version in write@@GLIBC_2.2.5.
std::string_view bare_name(std::string_view name) { return name.substr(0, name.find('@')); }

// Of a function's several names, programs call the plainest: write, not __GI___libc_write.
auto oddness(std::string_view name) {
  return std::tuple(name.find_first_not_of('_'), name.size(), name);
}

}  // namespace

std::string demangle(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> readable(
      cplus_demangle(name.c_str(), DMGL_AUTO), &std::free);
  return readable ? readable.get() : name;
}

bool Symbols::needs_section(std::string_view /*name*/, const GElf_Shdr& header) {
  return header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ||
         header.sh_type == SHT_STRTAB;
}

void Symbols::add(const ElfFile& file) {
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(file.get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr ||
        (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM)) {
      continue;
    }
    Elf_Data* const table = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int index = 0; gelf_getsym(table, index, &symbol) != nullptr; ++index) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF ||
          symbol.st_size == 0) {
        continue;
      }
      if (const char* name = elf_strptr(file.get(), header.sh_link, symbol.st_name)) {
        symbols_.push_back({symbol.st_value, symbol.st_size, name});
      }
    }
  }
  std::ranges::sort(symbols_, {}, &Symbol::start);
}

std::string Symbols::name_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &Symbol::start);
  if (after == symbols_.begin()) return {};
  std::string_view best;
  for (const Symbol& symbol :
       std::ranges::equal_range(symbols_, after[-1].start, {}, &Symbol::start)) {
    const std::string_view name = bare_name(symbol.name);
    if (address - symbol.start < symbol.size && (best.empty() || oddness(name) < oddness(best)))
      best = name;
  }
  return demangle(std::string(best));
}

}  // namespace iopro
