#include "profiler-core/sources/bpf/object_file.h"

#include <absl/strings/str_split.h>
#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <bpf/libbpf.h>

#include <algorithm>

#include "iopro_casting.skel.h"
#include "iopro_peeking.skel.h"
#include "profiler-core/sources/bpf/features.h"
#include "profiler-core/sources/bpf/programs/groups.h"
#include "profiler-core/sources/bpf/survey.h"

namespace iopro::bpf {
namespace {

#if defined(__aarch64__)
constexpr std::string_view kSyscallPrefix = "__arm64_";
#else
constexpr std::string_view kSyscallPrefix = "__x64_";
#endif

struct GroupItem {
  std::string_view name;
  std::string_view sides;
  std::uint8_t number;
};

void find_group_of(Hook& hook) {
  const std::string_view name = bpf_program__name(hook.program);
  const bool exits = hook.how == BPF_TRACE_FEXIT;
  const auto search = [&](std::string_view group, std::initializer_list<GroupItem> items) {
    for (const GroupItem& item : items) {
      if (item.sides != (exits ? "ENTRY" : "EXIT") && name.starts_with(item.name) &&
          name.substr(item.name.size()) == (exits ? "_exit" : "")) {
        hook.group = group;
        hook.number = item.number;
      }
    }
  };
#define IOPRO_ITEM(name, sides) {#name, #sides, RAW_GROUPED_##name##_##sides},
#define IOPRO_SEARCH(group) search(#group, {RAW_GROUP_##group(IOPRO_ITEM)});
  RAW_GROUPS(IOPRO_SEARCH)
#undef IOPRO_SEARCH
#undef IOPRO_ITEM
}

// A hook's section is named "iopro/FEATURE/HOW/PLACE|PLACE..", and a dispatcher's
// "iopro-session/GROUP".
std::vector<std::string_view> section_of(const bpf_program* program) {
  std::vector<std::string_view> parts;
  for (const absl::string_view part : absl::StrSplit(bpf_program__section_name(program), '/')) {
    parts.emplace_back(part.data(), part.size());
  }
  return parts;
}

Hook hook_of(bpf_program* program, const KernelBtf& kernel) {
  const std::vector<std::string_view> parts = section_of(program);
  const std::string_view name = bpf_program__name(program);
  const raw_hook_class its_class = name.starts_with("end_")        ? RAW_HOOK_END
                                   : name.starts_with("call_end_") ? RAW_HOOK_CALL_END
                                                                   : RAW_HOOK_TASK;
  Hook hook{{.program = program,
             .how = parts.at(2) == "event"  ? BPF_TRACE_RAW_TP
                    : parts.at(2) == "exit" ? BPF_TRACE_FEXIT
                                            : BPF_TRACE_FENTRY,
             .its_class = its_class},
            std::ranges::find(features(), parts.at(1), &Feature::name)->name};
  const std::vector<std::string> places = absl::StrSplit(std::string(parts.at(3)), '|');
  for (const std::string& place : places) {
    hook.place = fmt::format("{}{}", place.starts_with("sys_") ? kSyscallPrefix : "", place);
    hook.target =
        hook.how == BPF_TRACE_RAW_TP ? kernel.tracepoint(hook.place) : kernel.function(hook.place);
    if (hook.target) break;
  }
  find_group_of(hook);
  return hook;
}

}  // namespace

// It is cheapest if the first copy runs first. A tracepoint calls its programs in the order in
// which they were attached, and a function in the reverse.
std::vector<int> Program::copies() const {
  std::vector<int> copies{first};
  for (const Descriptor& copy : standby) copies.push_back(copy.get());
  if (how != BPF_TRACE_RAW_TP) std::ranges::reverse(copies);
  return copies;
}

void Program::explain(std::string_view problem) const {
  if (is_debugging()) fmt::print(stderr, "{}: {}\n", bpf_program__section_name(program), problem);
}

ObjectFile::ObjectFile(const KernelBtf& kernel, bool all_types)
    : object_(nullptr, bpf_object__close) {
  // With its own sections, libbpf would search all of BTF for each hook. The handlers are
  // never unregistered: libbpf before 1.3 would go on using memory that it frees then.
  static constexpr libbpf_prog_handler_opts kHandler{.sz = sizeof kHandler,
                                                     .prog_prepare_load_fn = prepare};
  [[maybe_unused]] static const std::array kIds{
      libbpf_register_prog_handler("iopro+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, &kHandler),
      libbpf_register_prog_handler("iopro-session+", BPF_PROG_TYPE_KPROBE, {}, &kHandler)};

  std::size_t size = 0;
  const void* bytes = kernel.function("bpf_rdonly_cast") ? iopro_casting_bpf__elf_bytes(&size)
                                                         : iopro_peeking_bpf__elf_bytes(&size);
  const std::string types = types_.path();
  const bpf_object_open_opts options{.sz = sizeof options,
                                     .object_name = "iopro",
                                     .btf_custom_path = all_types ? nullptr : types.c_str()};
  object_.reset(allocated(bpf_object__open_mem(bytes, size, &options)));
  if (!all_types) types_.fill(kernel, *bpf_object__btf(object_.get()));
  // Sessions are newer than Debian 12's headers, so the kernel tells their number.
  const auto session = static_cast<bpf_attach_type>(kernel.constant(kSessionType).value_or(0));
  for (bpf_program* at = nullptr; (at = bpf_object__next_program(object_.get(), at)) != nullptr;) {
    if (section_of(at).size() > 3) {
      hooks_.push_back(hook_of(at, kernel));
    } else {
      dispatchers_.push_back({{.program = at, .how = session}, section_of(at).at(1)});
    }
  }
}

// Hands the hooks that are to be loaded over to their groups' dispatchers.
void ObjectFile::form_groups(Grouping grouping) {
  for (Dispatcher& dispatcher : dispatchers_) {
    const bool is_used = grouping == Grouping::all || (grouping == Grouping::all_but_busy &&
                                                       !dispatcher.group.starts_with("busy_"));
    for (const Hook& hook : hooks_) {
      if (!is_used || hook.group != dispatcher.group || !bpf_program__autoload(hook.program)) {
        continue;
      }
      dispatcher.hooks.push_back(&hook);
      dispatcher.target.emplace();
      dispatcher.its_class = hook.its_class;
      bpf_program__set_autoload(hook.program, hook.its_class != RAW_HOOK_TASK);
    }
    bpf_program__set_autoload(dispatcher.program, !dispatcher.hooks.empty());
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

ObjectFile::Outcome ObjectFile::load(const raw_config& config, Grouping grouping,
                                     const std::function<bool(std::string_view)>& is_wanted) {
  if (bpf_map__set_initial_value(map(".rodata.config"), &config, sizeof config) != 0) {
    throw system_error("the settings of the BPF programs");
  }
  for (const Hook& hook : hooks_) bpf_program__set_autoload(hook.program, is_wanted(hook.feature));
  form_groups(grouping);
  all_have_standby_ = config.all_have_standby != 0;
  loading_ = this;
  const int error = -bpf_object__load(object_.get());
  loading_ = nullptr;
  for (Hook& hook : hooks_) hook.first = bpf_program__fd(hook.program);
  for (Dispatcher& each : dispatchers_) each.first = bpf_program__fd(each.program);
  return {error, last_feature_};
}

int ObjectFile::prepare(bpf_program* program, bpf_prog_load_opts* options, long /*cookie*/) {
  const auto hook = std::ranges::find(loading_->hooks_, program, &Hook::program);
  const bool is_hook = hook != loading_->hooks_.end();
  Program& its = is_hook ? static_cast<Program&>(*hook)
                         : *std::ranges::find(loading_->dispatchers_, program, &Program::program);
  if (!its.target) return -ESRCH;
  loading_->last_feature_ = is_hook ? hook->feature : kDispatcher;
  options->expected_attach_type = its.how;
  options->attach_btf_id = its.target->id;
  options->attach_btf_obj_fd = its.target->module;
  // Only the verifier's messages need the source lines, and they slow it down.
  if (!is_debugging()) {
    options->line_info = nullptr;
    options->line_info_cnt = options->line_info_rec_size = 0;
  }
  // libbpf lets this callback change the code, but gives it as constant.
  loading_->types_.restore_ids(
      {const_cast<bpf_insn*>(bpf_program__insns(program)), bpf_program__insn_cnt(program)});
  if (is_hook) loading_->load_standby_copies(its, *options);
  return 0;
}

// A copy is the same code, as libbpf has just fitted it to this kernel, except that it reads the
// next element of `copy_numbers`. A copy that the kernel refuses will fail to attach.
void ObjectFile::load_standby_copies(Program& program, const bpf_prog_load_opts& options) const {
  // Where the kernel can preempt a program, several tasks may be stuck in one each. Elsewhere only
  // an interrupt can get in between.
  const std::size_t copies = all_have_standby_                    ? RAW_MOST_COPIES
                             : program.its_class != RAW_HOOK_TASK ? 2
                                                                  : 1;
  const std::span original(bpf_program__insns(program.program),
                           bpf_program__insn_cnt(program.program));
  std::vector code(original.begin(), original.end());
  const int numbers = bpf_map__fd(map(".rodata.copies"));
  while (1 + program.standby.size() < copies) {
    for (std::size_t at = 0; at + 1 < code.size(); ++at) {
      if (code[at].code == (BPF_LD | BPF_DW) && code[at].src_reg == BPF_PSEUDO_MAP_VALUE &&
          code[at].imm == numbers) {
        code[at + 1].imm += sizeof(std::uint32_t);
      }
    }
    bpf_prog_load_opts own_options = options;
    program.standby.emplace_back(bpf_prog_load(BPF_PROG_TYPE_TRACING,
                                               bpf_program__name(program.program), "GPL",
                                               code.data(), code.size(), &own_options));
  }
}

}  // namespace iopro::bpf
