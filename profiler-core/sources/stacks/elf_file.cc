#include "profiler-core/sources/stacks/elf_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

namespace iopro {

Descriptor open_regular_file(const std::string& path, int more_flags) {
  const Descriptor place(::open(path.c_str(), O_PATH | O_CLOEXEC | more_flags));
  struct stat status {};
  if (!place || ::fstat(place.get(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  const std::string same = fmt::format("/proc/self/fd/{}", place.get());
  constexpr int kFlags = O_RDONLY | O_CLOEXEC | O_NONBLOCK;
  Descriptor file(::open(same.c_str(), kFlags | O_NOATIME));
  // Only root and the file's owner may ask for O_NOATIME.
  return file ? std::move(file) : Descriptor(::open(same.c_str(), kFlags));
}

ElfFile::ElfFile(const Descriptor& file) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (file) elf_.reset(elf_begin(file.get(), ELF_C_READ, nullptr));
  if (elf_kind(get()) != ELF_K_ELF) elf_.reset();
}

void ElfFile::each(const SectionTest& wanted,
                   const std::function<void(Elf_Scn*, const GElf_Shdr&)>& visit) const {
  std::size_t names = 0;
  if (elf_getshdrstrndx(get(), &names) != 0) return;
  for (Elf_Scn* section = nullptr; (section = elf_nextscn(get(), section)) != nullptr;) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr || header.sh_type == SHT_NOBITS) continue;
    const char* name = elf_strptr(get(), names, header.sh_name);
    if (name != nullptr && wanted(name, header)) visit(section, header);
  }
}

Bytes ElfFile::size_of(const SectionTest& wanted) const {
  // A damaged file must not overflow the sum.
  constexpr GElf_Xword kHuge = GElf_Xword{1} << 40;
  GElf_Xword total = 0;
  each(wanted, [&](Elf_Scn* /*section*/, const GElf_Shdr& header) {
    total = std::min(total + std::min(header.sh_size, kHuge), kHuge);
  });
  return static_cast<Bytes>(total);
}

void ElfFile::read_in(const SectionTest& wanted) const {
  each(wanted,
       [](Elf_Scn* section, const GElf_Shdr& /*header*/) { elf_getdata(section, nullptr); });
}

std::string ElfFile::build_id() const {
  const void* id = nullptr;
  const ssize_t length = dwelf_elf_gnu_build_id(get(), &id);
  if (length <= 0) return {};
  const auto* bytes = static_cast<const unsigned char*>(id);
  return fmt::format("{:02x}", fmt::join(bytes, bytes + length, ""));
}

}  // namespace iopro
