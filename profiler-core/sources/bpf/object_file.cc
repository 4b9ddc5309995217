#include "profiler-core/sources/bpf/object_file.h"

#include <absl/strings/str_split.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <algorithm>

#include "iopro_casting.skel.h"
#include "iopro_peeking.skel.h"
#include "profiler-core/sources/bpf/features.h"
#include "profiler-core/sources/bpf/survey.h"

namespace iopro::bpf {
namespace {

#if defined(__aarch64__)
constexpr std::string_view kSyscallPrefix = "__arm64_";
#else
constexpr std::string_view kSyscallPrefix = "__x64_";
#endif

// A program's section is named "iopro/FEATURE/HOW/PLACE|PLACE..".
Hook hook_of(bpf_program* program, const KernelBtf& kernel) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(bpf_program__section_name(program), '/');
  const bool is_end = std::string_view(bpf_program__name(program)).starts_with("end_");
  Hook hook{
      .program = program,
      .feature = std::ranges::find(features(), std::string(parts.at(1)), &Feature::name)->name,
      .how = parts.at(2) == "event"  ? BPF_TRACE_RAW_TP
             : parts.at(2) == "exit" ? BPF_TRACE_FEXIT
                                     : BPF_TRACE_FENTRY,
      .its_class = is_end ? RAW_HOOK_END : RAW_HOOK_TASK};
  for (const absl::string_view place : absl::StrSplit(parts.at(3), '|')) {
    std::string name(place);
    if (name.starts_with("sys_")) name.insert(0, kSyscallPrefix);
    if (!hook.target) {
      hook.target = hook.how == BPF_TRACE_RAW_TP ? kernel.tracepoint(name) : kernel.function(name);
    }
  }
  return hook;
}

}  // namespace

void Hook::explain(std::string_view problem) const {
  if (is_debugging()) fmt::print(stderr, "{}: {}\n", bpf_program__section_name(program), problem);
}

ObjectFile::ObjectFile(const KernelBtf& kernel) : object_(nullptr, bpf_object__close) {
  // With its own sections, libbpf would search all of BTF for each hook. The handler is never
  // unregistered: libbpf before 1.3 would go on using memory that it frees then.
  static constexpr libbpf_prog_handler_opts kHandler{.sz = sizeof kHandler,
                                                     .prog_prepare_load_fn = prepare};
  [[maybe_unused]] static const int kId =
      libbpf_register_prog_handler("iopro+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, &kHandler);

  std::size_t size = 0;
  const void* bytes = kernel.function("bpf_rdonly_cast") ? iopro_casting_bpf__elf_bytes(&size)
                                                         : iopro_peeking_bpf__elf_bytes(&size);
  const bpf_object_open_opts options{.sz = sizeof options, .object_name = "iopro"};
  object_.reset(allocated(bpf_object__open_mem(bytes, size, &options)));
  for (bpf_program* at = nullptr; (at = bpf_object__next_program(object_.get(), at)) != nullptr;) {
    hooks_.push_back(hook_of(at, kernel));
  }
}

bpf_map* ObjectFile::map(const char* name) const {
  return bpf_object__find_map_by_name(object_.get(), name);
}

std::size_t ObjectFile::offset_of(std::string_view variable) const {
  const btf* types = bpf_object__btf(object_.get());
  const btf_type* section =
      btf__type_by_id(types, btf__find_by_name_kind(types, ".bss", BTF_KIND_DATASEC));
  for (const btf_var_secinfo& each : std::span(btf_var_secinfos(section), btf_vlen(section))) {
    if (btf__name_by_offset(types, btf__type_by_id(types, each.type)->name_off) == variable) {
      return each.offset;
    }
  }
  throw Error("the BPF programs have no variable {}", variable);
}

ObjectFile::Outcome ObjectFile::load(const raw_config& config,
                                     const std::function<bool(std::string_view)>& is_wanted) {
  if (bpf_map__set_initial_value(map(".rodata.config"), &config, sizeof config) != 0) {
    throw system_error("the settings of the BPF programs");
  }
  for (const Hook& hook : hooks_) bpf_program__set_autoload(hook.program, is_wanted(hook.feature));
  all_have_standby_ = config.all_have_standby != 0;
  loading_ = this;
  const int error = -bpf_object__load(object_.get());
  loading_ = nullptr;
  for (Hook& hook : hooks_) hook.first = bpf_program__fd(hook.program);
  return {error, last_feature_};
}

int ObjectFile::prepare(bpf_program* program, bpf_prog_load_opts* options, long /*cookie*/) {
  Hook& hook = *std::ranges::find(loading_->hooks_, program, &Hook::program);
  if (!hook.target) return -ESRCH;
  loading_->last_feature_ = hook.feature;
  options->expected_attach_type = hook.how;
  options->attach_btf_id = hook.target->id;
  options->attach_btf_obj_fd = hook.target->module;
  // Only the verifier's messages need the source lines, and they slow it down.
  if (!is_debugging()) {
    options->line_info = nullptr;
    options->line_info_cnt = options->line_info_rec_size = 0;
  }
  loading_->load_standby_copies(hook, *options);
  return 0;
}

// A copy is the same code, as libbpf has just fitted it to this kernel, except that it reads the
// next element of `copy_numbers`. A copy that the kernel refuses will fail to attach.
void ObjectFile::load_standby_copies(Hook& hook, const bpf_prog_load_opts& options) const {
  // Where the kernel can preempt a program, several tasks may be stuck in one each. Elsewhere only
  // an interrupt can get in between.
  const std::size_t copies = all_have_standby_                ? RAW_MOST_COPIES
                             : hook.its_class == RAW_HOOK_END ? 2
                                                              : 1;
  const std::span original(bpf_program__insns(hook.program), bpf_program__insn_cnt(hook.program));
  std::vector code(original.begin(), original.end());
  const int numbers = bpf_map__fd(map(".rodata.copies"));
  while (1 + hook.standby.size() < copies) {
    for (std::size_t at = 0; at + 1 < code.size(); ++at) {
      if (code[at].code == (BPF_LD | BPF_DW) && code[at].src_reg == BPF_PSEUDO_MAP_VALUE &&
          code[at].imm == numbers) {
        code[at + 1].imm += sizeof(std::uint32_t);
      }
    }
    bpf_prog_load_opts own_options = options;
    hook.standby.emplace_back(bpf_prog_load(BPF_PROG_TYPE_TRACING, bpf_program__name(hook.program),
                                            "GPL", code.data(), code.size(), &own_options));
  }
}

}  // namespace iopro::bpf
