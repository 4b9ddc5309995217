#include "profiler-core/sources/stacks/elf_object.h"

#include <elfutils/libdwelf.h>
#include <fmt/core.h>

#include <filesystem>

namespace iopro {

bool is_same_version(const struct stat& a, const struct stat& b) {
  return a.st_ino == b.st_ino && a.st_size == b.st_size && a.st_mtim.tv_sec == b.st_mtim.tv_sec &&
         a.st_mtim.tv_nsec == b.st_mtim.tv_nsec;
}

Bytes ElfObject::read(const Descriptor& file, std::string root, Bytes room, Bytes debug_room) {
  ElfFile elf(file);
  struct stat status {};
  if (!elf || ::fstat(file.get(), &status) != 0) return 0;
  Bytes bytes = elf.size_of([](std::string_view name, const GElf_Shdr& header) {
    return name.starts_with(".eh_frame") || Symbols::needs_section(name, header);
  });
  if (bytes > room) return 0;
  version_ = status;
  root_ = std::move(root);

  for_unwinding_ = ElfFile(file);
  GElf_Phdr segment;
  for (int index = 0; gelf_getphdr(for_unwinding_.get(), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_LOAD) segments_.push_back(segment);
  }
  unwind_table_.reset(dwarf_getcfi_elf(for_unwinding_.get()));
  for_unwinding_.let_go();

  elf.read_in(Symbols::needs_section);
  build_id_ = elf.build_id();
  GElf_Word checksum = 0;
  if (const char* link = dwelf_elf_gnu_debuglink(elf.get(), &checksum)) debug_link_ = link;
  const auto is_line_table = [](std::string_view name, const GElf_Shdr& /*header*/) {
    return name.ends_with("debug_line");
  };
  if (elf.size_of(is_line_table) > 0) {
    own_debug_info_ = OwnDebugInfo::unread;
    if (const Bytes more = elf.size_of(DebugInfo::needs_section);
        more <= std::min(debug_room, room - bytes)) {
      elf.read_in(DebugInfo::needs_section);
      own_debug_info_ = OwnDebugInfo::read;
      bytes += more;
    }
  }
  elf.let_go();
  for_names_ = std::move(elf);
  return bytes;
}

std::uint64_t ElfObject::address_of(std::uint64_t offset) const {
  for (const GElf_Phdr& segment : segments_) {
    // A return address may lie just past the segment's end.
    if ((segment.p_flags & PF_X) != 0 && offset - segment.p_offset <= segment.p_filesz) {
      return offset - segment.p_offset + segment.p_vaddr;
    }
  }
  return offset;
}

UnwindRule ElfObject::rule_at(std::uint64_t address) {
  if (!version_) return {};
  // Go's programs have no .eh_frame, but they keep frame pointers.
  return UnwindRule::find(unwind_table_.get(), address).value_or(UnwindRule::by_frame_pointer());
}

// The places where gdb looks too.
std::vector<std::string> ElfObject::debug_file_paths() const {
  if (own_debug_info_ == OwnDebugInfo::unread) return {name()};
  if (build_id_.size() < 2) return {};
  std::vector<std::string> paths{fmt::format("/usr/lib/debug/.build-id/{}/{}.debug",
                                             build_id_.substr(0, 2), build_id_.substr(2))};
  if (!debug_link_.empty()) {
    const std::string folder = std::filesystem::path(name()).parent_path();
    for (const std::string& place : {folder, folder + "/.debug", "/usr/lib/debug" + folder}) {
      paths.push_back(place + '/' + debug_link_);
    }
  }
  return paths;
}

void ElfObject::find_debug_file() {
  for (const std::string& path : debug_file_paths()) {
    for (const std::string& root : {std::string(), root_}) {
      const Descriptor file = open_regular_file(root + path);
      ElfFile elf(file);
      struct stat status {};
      if (!elf || ::fstat(file.get(), &status) != 0) continue;
      if (build_id_.empty() ? !is_same_version(status, *version_) : elf.build_id() != build_id_)
        continue;
      debug_file_ = std::move(elf);
      if (own_debug_info_ == OwnDebugInfo::none) symbols_->add(debug_file_);
      debug_info_.emplace(debug_file_);
      debug_file_.let_go();
      return;
    }
  }
}

void ElfObject::prepare_names() {
  symbols_.emplace();
  if (!for_names_) return;
  symbols_->add(for_names_);
  if (own_debug_info_ == OwnDebugInfo::read) {
    debug_info_.emplace(for_names_);
  } else {
    find_debug_file();
  }
}

std::vector<SourceFrame> ElfObject::frames_at(std::uint64_t address) {
  if (!symbols_) prepare_names();
  std::vector<SourceFrame> frames;
  if (debug_info_) frames = debug_info_->frames_at(address);
  if (frames.empty()) frames.emplace_back();
  // The symbol is the same with and without debug information, and has its namespace in it.
  if (std::string symbol = symbols_->name_at(address); !symbol.empty())
    frames.back().symbol = std::move(symbol);
  return frames;
}

}  // namespace iopro
