#include "profiler-core/sources/bpf/small_btf.h"

#include <bpf/btf.h>
#include <sys/mman.h>

#include "profiler-core/error.h"

namespace iopro::bpf {
namespace {

// Calls `visit` with the ID and the name of each structure, union and enum from `first` on.
template <typename Visit>
void for_each_named(const btf& types, std::uint32_t first, const Visit& visit) {
  for (std::uint32_t id = first, end = btf__type_cnt(&types); id < end; ++id) {
    const btf_type* type = btf__type_by_id(&types, id);
    if ((btf_is_composite(type) || btf_is_any_enum(type)) && type->name_off != 0) {
      visit(id, std::string_view(btf__name_by_offset(&types, type->name_off)));
    }
  }
}

// For the fields of a type that is still being built.
btf_type* type_to_edit(btf& types, std::uint32_t id) {
  return const_cast<btf_type*>(btf__type_by_id(&types, id));
}

}  // namespace

SmallBtf::SmallBtf() : file_(::memfd_create("iopro-btf", MFD_CLOEXEC)) {
  if (!file_) throw system_error("cannot make a file in memory");
}

std::string SmallBtf::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

// Like libbpf, this looks in modules only for what the kernel itself lacks.
std::vector<SmallBtf::Source> SmallBtf::find_named(const KernelBtf& kernel, const btf& programs) {
  absl::flat_hash_set<std::string_view> wanted;
  for_each_named(programs, 1, [&](std::uint32_t, std::string_view name) {
    wanted.insert(name.substr(0, name.find("___")));
  });
  std::vector<Source> found;
  absl::flat_hash_set<std::string_view> not_in_kernel = wanted;
  for_each_named(kernel.types(), 1, [&](std::uint32_t id, std::string_view name) {
    if (!wanted.contains(name)) return;
    found.push_back({&kernel.types(), id});
    not_in_kernel.erase(name);
  });
  for (const auto& module : kernel.modules()) {
    for_each_named(*module, btf__type_cnt(&kernel.types()),
                   [&](std::uint32_t id, std::string_view name) {
                     if (not_in_kernel.contains(name)) found.push_back({module.get(), id});
                   });
  }
  return found;
}

// Copies a type and all that lies inside it. Pointers lose their targets, which are not compared.
std::uint32_t SmallBtf::copy(btf& to, const btf& kernel, Source source) {
  if (source.id == 0) return 0;
  const btf_type* type = btf__type_by_id(source.types, source.id);
  if (const auto known = copies_.find(type); known != copies_.end()) return known->second;
  while (btf_is_struct(type) && enumerators_.contains(btf__type_cnt(&to))) btf__add_ptr(&to, 0);
  const int id = btf__add_type(&to, source.types, type);
  if (id < 0) throw system_error("cannot copy the kernel's types");
  copies_[type] = id;
  if (btf_is_struct(type) && source.id < btf__type_cnt(&kernel)) kernel_ids_[id] = source.id;

  // Each copy may move the types that came before it, so it is made before they are looked up.
  const auto inner = [&](std::uint32_t its) { return copy(to, kernel, {source.types, its}); };
  if (btf_is_composite(type)) {
    for (int index = 0; index < btf_vlen(type); ++index) {
      const std::uint32_t member = inner(btf_members(type)[index].type);
      btf_members(type_to_edit(to, id))[index].type = member;
    }
  } else if (btf_is_array(type)) {
    const struct btf_array& array = *btf_array(type);
    const struct btf_array copied { inner(array.type), inner(array.index_type), array.nelems };
    *btf_array(type_to_edit(to, id)) = copied;
  } else if (btf_is_ptr(type) || btf_is_typedef(type) || btf_is_mod(type)) {
    const std::uint32_t target = btf_is_ptr(type) ? 0 : inner(type->type);
    type_to_edit(to, id)->type = target;
  }
  return id;
}

void SmallBtf::fill(const KernelBtf& kernel, const btf& programs) {
  const std::vector<Source> sources = find_named(kernel, programs);
  enumerators_ = {1};  // the answer to whether an enumerator exists
  for (const Source& source : sources) {
    const btf_type* type = btf__type_by_id(source.types, source.id);
    for (int index = 0; btf_is_any_enum(type) && index < btf_vlen(type); ++index) {
      enumerators_.insert(btf_is_enum(type) ? static_cast<std::uint32_t>(btf_enum(type)[index].val)
                                            : btf_enum64(type)[index].val_lo32);
    }
  }
  const KernelBtf::Btf small(allocated(btf__new_empty()), btf__free);
  for (const Source& source : sources) copy(*small, kernel.types(), source);
  // A module may hold its own copy of a kernel's structure. With its name, libbpf would find two.
  for (const Source& source : sources) copies_.erase(btf__type_by_id(source.types, source.id));
  for (const auto& [original, id] : copies_) {
    btf_type* type = type_to_edit(*small, id);
    if (btf_is_composite(type) || btf_is_any_enum(type)) type->name_off = 0;
  }
  std::uint32_t size = 0;
  const auto* bytes = static_cast<const std::byte*>(allocated(btf__raw_data(small.get(), &size)));
  write_all(file_.get(), {bytes, size}, "the kernel's types");
}

// The compiler loads a small number with the 64-bit instruction only for libbpf to fill it in.
void SmallBtf::restore_ids(std::span<bpf_insn> code) const {
  for (std::size_t at = 0; at + 1 < code.size(); ++at) {
    if (code[at].code != (BPF_LD | BPF_DW) || code[at].src_reg != 0 || code[at + 1].imm != 0) {
      continue;
    }
    const auto found = kernel_ids_.find(code[at].imm);
    if (found != kernel_ids_.end()) code[at].imm = static_cast<std::int32_t>(found->second);
  }
}

}  // namespace iopro::bpf
