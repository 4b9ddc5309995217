#include "profiler-core/sources/stacks/debug_info.h"

#include <dwarf.h>

#include <algorithm>

#include "profiler-core/sources/stacks/symbols.h"

namespace iopro {
namespace {

constexpr int kDeepestScope = 256;

std::string text_or_empty(const char* text) { return text == nullptr ? "" : text; }

std::string function_name(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  const char* mangled =
      dwarf_formstring(dwarf_attr_integrate(&function, DW_AT_linkage_name, &attribute));
  return mangled != nullptr ? demangle(mangled) : text_or_empty(dwarf_diename(&function));
}

Dwarf_Word number_attribute(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word value = 0;
  dwarf_formudata(dwarf_attr(&entry, name, &attribute), &value);
  return value;
}

// The inlined calls in `scope` that cover the address, outermost first.
std::vector<Dwarf_Die> inlined_calls(Dwarf_Die scope, std::uint64_t address) {
  std::vector<Dwarf_Die> calls;
  for (int depth = 0; depth < kDeepestScope && dwarf_child(&scope, &scope) == 0; ++depth) {
    while (dwarf_haspc(&scope, address) <= 0) {
      if (dwarf_siblingof(&scope, &scope) != 0) return calls;
    }
    if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine) calls.push_back(scope);
  }
  return calls;
}

// A function may be nested in a namespace, a class or, as a lambda is, in another function.
template <typename Visit>
void each_function(Dwarf_Die parent, const Visit& visit, int depth = 0) {
  Dwarf_Die entry;
  if (depth == kDeepestScope || dwarf_child(&parent, &entry) != 0) return;
  do {
    const int tag = dwarf_tag(&entry);
    if (tag == DW_TAG_subprogram) visit(entry);
    if (tag != DW_TAG_inlined_subroutine) each_function(entry, visit, depth + 1);
  } while (dwarf_siblingof(&entry, &entry) == 0);
}

}  // namespace

void DebugInfo::Index::add(Dwarf_Die entry) {
  Dwarf_Addr base = 0, start = 0, end = 0;
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;) {
    // The linker leaves the code that it has discarded at address 0.
    if (start != 0 && start < end) ranges_.push_back({start, end, entry});
  }
}

void DebugInfo::Index::sort() { std::ranges::stable_sort(ranges_, {}, &Range::start); }

const Dwarf_Die* DebugInfo::Index::find(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(ranges_, address, {}, &Range::start);
  return after != ranges_.begin() && address < after[-1].end ? &after[-1].entry : nullptr;
}

bool DebugInfo::needs_section(std::string_view name, const GElf_Shdr& /*header*/) {
  return name.starts_with(".debug_") || name.starts_with(".zdebug_") || name == ".gnu_debugaltlink";
}

DebugInfo::DebugInfo(const ElfFile& file)
    : dwarf_(dwarf_begin_elf(file.get(), DWARF_C_READ, nullptr), dwarf_end) {
  Dwarf_Die entry;
  for (Dwarf_CU* unit = nullptr; dwarf_ && dwarf_get_units(dwarf_.get(), unit, &unit, nullptr,
                                                           nullptr, &entry, nullptr) == 0;) {
    if (entry.addr != nullptr) units_.add(entry);
  }
  units_.sort();
}

const DebugInfo::Index& DebugInfo::functions_of(Dwarf_Die unit) {
  const auto [entry, is_new] = functions_.try_emplace(dwarf_dieoffset(&unit));
  Index& index = entry->second;
  if (is_new) {
    each_function(unit, [&](Dwarf_Die function) { index.add(function); });
    index.sort();
  }
  return index;
}

std::vector<SourceFrame> DebugInfo::frames_at(std::uint64_t address) {
  const Dwarf_Die* found = units_.find(address);
  if (found == nullptr) return {};
  Dwarf_Die unit = *found;
  std::vector<SourceFrame> frames(1);
  if (Dwarf_Line* line = dwarf_getsrc_die(&unit, address)) {
    int number = 0;
    dwarf_lineno(line, &number);
    frames.back() = {{},
                     text_or_empty(dwarf_linesrc(line, nullptr, nullptr)),
                     static_cast<std::uint32_t>(number)};
  }
  const Dwarf_Die* function = functions_of(unit).find(address);
  if (function == nullptr) return frames;

  Dwarf_Files* files = nullptr;
  dwarf_getsrcfiles(&unit, &files, nullptr);
  const std::vector<Dwarf_Die> calls = inlined_calls(*function, address);
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    frames.back().symbol = function_name(*call);
    const Dwarf_Word file = number_attribute(*call, DW_AT_call_file);
    frames.push_back({{},
                      text_or_empty(dwarf_filesrc(files, file, nullptr, nullptr)),
                      static_cast<std::uint32_t>(number_attribute(*call, DW_AT_call_line))});
  }
  frames.back().symbol = function_name(*function);
  return frames;
}

}  // namespace iopro
