// A program or a library.
#pragma once

#include <sys/stat.h>

#include <optional>

#include "profiler-core/sources/stacks/code_object.h"
#include "profiler-core/sources/stacks/symbols.h"

namespace iopro {

// Whether these are of the same file, with the same content.
bool is_same_version(const struct stat& a, const struct stat& b);

// Until read() succeeds, addresses are offsets in the file, have no names, and end a stack.
class ElfObject final : public CodeObject {
 public:
  using CodeObject::CodeObject;

  // Reads the tables for unwinding and the symbols, and returns their size. It reads nothing if
  // they are larger than `room`. The debug information that the file itself holds is read too, if
  // it is within `debug_room`; else it is looked for when it is needed, also under `root`.
  Bytes read(const Descriptor& file, std::string root, Bytes room, Bytes debug_room);
  // The file that was read.
  const std::optional<struct stat>& version() const { return version_; }

  std::vector<SourceFrame> frames_at(std::uint64_t address) override;

 private:
  std::uint64_t address_of(std::uint64_t offset) const override;
  UnwindRule rule_at(std::uint64_t address) override;
  void prepare_names();
  void find_debug_file();
  std::vector<std::string> debug_file_paths() const;

  std::optional<struct stat> version_;
  std::vector<GElf_Phdr> segments_;
  // libelf's handles are for one thread at a time, so each thread has its own.
  ElfFile for_unwinding_;
  std::unique_ptr<Dwarf_CFI, decltype(&dwarf_cfi_end)> unwind_table_{nullptr, dwarf_cfi_end};

  ElfFile for_names_;
  enum class OwnDebugInfo : std::uint8_t { none, read, unread } own_debug_info_{};
  std::string root_;
  std::string build_id_;
  std::string debug_link_;
  ElfFile debug_file_;
  std::optional<Symbols> symbols_;
  std::optional<DebugInfo> debug_info_;
};

}  // namespace iopro
