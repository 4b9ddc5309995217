#include "profiler-core/sources/bpf/kernel_btf.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include <algorithm>
#include <array>

#include "profiler-core/error.h"

namespace iopro::bpf {
namespace {

constexpr const char* kKernelBtfFile = "/sys/kernel/btf/vmlinux";
constexpr std::string_view kTracepointPrefix = "btf_trace_";

// The kernel has 100,000 enumerators, and hashing them all would slow the start. So only
// enums whose first one begins like this are kept.
bool is_wanted_constant(std::string_view name) {
  return std::ranges::any_of(
      std::array{"BIO_", "__REQ_", "__RQF_", "PG_", "preempt_dynamic_", "BPF_CGROUP_INET_"},
      [&](const char* prefix) { return name.starts_with(prefix); });
}

}  // namespace

KernelBtf::KernelBtf(const std::vector<std::string_view>& modules)
    : kernel_(btf__parse_raw(kKernelBtfFile), btf__free) {
  if (!kernel_) {
    throw Error(
        "this kernel has no BTF ({} cannot be read), which recording with BPF needs. Use a kernel "
        "built with CONFIG_DEBUG_INFO_BTF, as most distributions' are, or one with IOPro's patches "
        "(see KERNELS.md), or record with blktrace, whose files iopro also reads",
        kKernelBtfFile);
  }
  targets_.reserve(btf__type_cnt(kernel_.get()) / 2);
  index(*kernel_, 1, {});
  add_modules(modules);
}

void KernelBtf::index(const btf& types, std::uint32_t first_id, Target place) {
  for (std::uint32_t id = first_id; id < btf__type_cnt(&types); ++id) {
    const btf_type* type = btf__type_by_id(&types, id);
    if (btf_is_func(type) || btf_is_typedef(type)) {
      const std::string_view name = btf__name_by_offset(&types, type->name_off);
      if (btf_is_func(type) || name.starts_with(kTracepointPrefix)) {
        place.id = id;
        targets_.try_emplace(name, place);
      }
    } else if (btf_is_enum(type) && place.module == 0) {
      const std::span values(btf_enum(type), btf_vlen(type));
      if (values.empty() || !is_wanted_constant(btf__name_by_offset(&types, values[0].name_off))) {
        continue;
      }
      for (const struct btf_enum& value : values) {
        constants_.try_emplace(btf__name_by_offset(&types, value.name_off), value.val);
      }
    }
  }
}

void KernelBtf::add_modules(const std::vector<std::string_view>& modules) {
  for (std::uint32_t id = 0; bpf_btf_get_next_id(id, &id) == 0;) {
    Descriptor descriptor(bpf_btf_get_fd_by_id(id));
    std::array<char, 64> name{};
    bpf_btf_info info{};
    info.name = reinterpret_cast<std::uintptr_t>(name.data());
    info.name_len = name.size();
    std::uint32_t size = sizeof info;
    if (!descriptor || bpf_obj_get_info_by_fd(descriptor.get(), &info, &size) != 0) continue;
    if (info.kernel_btf == 0 || std::string_view(name.data()) == "vmlinux") continue;
    Btf types(btf__load_from_kernel_by_id_split(id, kernel_.get()), btf__free);
    if (!types) continue;
    if (const auto module = std::ranges::find(modules, name.data()); module != modules.end()) {
      index(*types, btf__type_cnt(kernel_.get()), {0, descriptor.get(), *module});
      module_descriptors_.push_back(std::move(descriptor));
    }
    modules_.push_back(std::move(types));
  }
}

std::optional<KernelBtf::Target> KernelBtf::function(std::string_view name) const {
  const auto found = targets_.find(name);
  return found == targets_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<KernelBtf::Target> KernelBtf::tracepoint(std::string_view name) const {
  return function(fmt::format("{}{}", kTracepointPrefix, name));
}

std::optional<std::uint32_t> KernelBtf::constant(std::string_view name) const {
  const auto found = constants_.find(name);
  return found == constants_.end() ? std::nullopt : std::optional(found->second);
}

std::uint32_t KernelBtf::mask(std::string_view name) const {
  const auto bit = constant(name);
  return bit && *bit < 32 ? 1U << *bit : 0;
}

}  // namespace iopro::bpf
