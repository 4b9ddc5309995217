// An ELF file whose sections are read into memory, and which is then let go of. To keep it open
// would stop its file system from being unmounted. To map it would crash us if it were cut short.
#pragma once

#include <gelf.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/model/units.h"

namespace iopro {

// Opens a file for reading, and leaves its access time alone. Any other kind of file, which might
// block or act on being opened, gives no descriptor.
Descriptor open_regular_file(const std::string& path, int more_flags = 0);

class ElfFile {
 public:
  using SectionTest = std::function<bool(std::string_view name, const GElf_Shdr& header)>;

  ElfFile() = default;
  // It is false if the file is not ELF. `file` must stay open until let_go().
  explicit ElfFile(const Descriptor& file);

  explicit operator bool() const { return elf_ != nullptr; }
  Elf* get() const { return elf_.get(); }

  Bytes size_of(const SectionTest& wanted) const;
  void read_in(const SectionTest& wanted) const;
  // From here on, only what has been read can be used.
  void let_go() const { elf_cntl(get(), ELF_C_FDDONE); }

  // In hexadecimal, or empty.
  std::string build_id() const;

 private:
  void each(const SectionTest& wanted,
            const std::function<void(Elf_Scn*, const GElf_Shdr&)>& visit) const;

  std::unique_ptr<Elf, decltype(&elf_end)> elf_{nullptr, elf_end};
};

}  // namespace iopro
