#include "profiler-core/sources/bpf/programs.h"

#include <absl/strings/str_split.h>
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <ranges>

#include "iopro.skel.h"
#include "profiler-core/error.h"
#include "profiler-core/sources/control/recorder.h"
#include "survey.skel.h"

namespace iopro::bpf {
namespace {

#if defined(__aarch64__)
constexpr std::string_view kSyscallPrefix = "__arm64_";
#else
constexpr std::string_view kSyscallPrefix = "__x64_";
#endif

// Where the kernel can preempt a program, several tasks may be stuck in one each. Elsewhere only an
// interrupt can get in between.
constexpr std::uint32_t kCopiesIfPreemptible = 3;
constexpr std::uint32_t kCopiesOtherwise = 2;

// A program's section is named "iopro/FEATURE/HOW/PLACE|PLACE..".
struct Hook {
  std::string_view feature;
  bpf_attach_type how{};
  std::optional<KernelBtf::Target> target;
  bool is_end = false;  // of RAW_HOOK_END
};

Hook hook_of(const bpf_program* program, const KernelBtf& kernel) {
  const std::vector<absl::string_view> parts =
      absl::StrSplit(bpf_program__section_name(program), '/');
  Hook hook{
      .feature = std::ranges::find(features(), std::string(parts.at(1)), &Feature::name)->name,
      .how = parts.at(2) == "event"  ? BPF_TRACE_RAW_TP
             : parts.at(2) == "exit" ? BPF_TRACE_FEXIT
                                     : BPF_TRACE_FENTRY,
      .is_end = std::string_view(bpf_program__name(program)).starts_with("end_")};
  for (const absl::string_view place : absl::StrSplit(parts.at(3), '|')) {
    std::string name(place);
    if (name.starts_with("sys_")) name.insert(0, kSyscallPrefix);
    if (!hook.target) {
      hook.target = hook.how == BPF_TRACE_RAW_TP ? kernel.tracepoint(name) : kernel.function(name);
    }
  }
  return hook;
}

std::vector<bpf_program*> programs_of(const iopro_bpf& skeleton) {
  std::vector<bpf_program*> programs;
  for (bpf_program* at = nullptr; (at = bpf_object__next_program(skeleton.obj, at)) != nullptr;) {
    programs.push_back(at);
  }
  return programs;
}

// Teaches libbpf our sections while it lives. libbpf would search all of BTF for each hook.
class SectionHandler {
 public:
  explicit SectionHandler(const KernelBtf& kernel) : kernel_(kernel) {
    // It is never unregistered: libbpf before 1.3 would go on using memory that it frees then.
    static constexpr libbpf_prog_handler_opts kOptions{.sz = sizeof kOptions,
                                                       .prog_prepare_load_fn = prepare};
    [[maybe_unused]] static const int kId =
        libbpf_register_prog_handler("iopro+", BPF_PROG_TYPE_TRACING, BPF_TRACE_FENTRY, &kOptions);
    current_ = this;
  }
  SectionHandler(const SectionHandler&) = delete;
  SectionHandler& operator=(const SectionHandler&) = delete;
  ~SectionHandler() { current_ = nullptr; }

  // If a load fails, it is this feature's program that the kernel has refused.
  std::string_view last_feature;

 private:
  static int prepare(bpf_program* program, bpf_prog_load_opts* options, long /*cookie*/) {
    SectionHandler& handler = *current_;
    const Hook hook = hook_of(program, handler.kernel_);
    if (!hook.target) return -ESRCH;
    options->expected_attach_type = hook.how;
    options->attach_btf_id = hook.target->id;
    options->attach_btf_obj_fd = hook.target->module;
    handler.last_feature = hook.feature;
    return 0;
  }

  const KernelBtf& kernel_;
  static inline SectionHandler* current_ = nullptr;
};

// Each copy of each program takes two descriptors, and the usual limit is 1,024. Afterwards a
// wrapped command must get the limit that it would have had, so the low numbers are kept free
// meanwhile.
class RaisedFileLimit {
 public:
  RaisedFileLimit() {
    constexpr int kKeptFree = 64;
    ::getrlimit(RLIMIT_NOFILE, &original_);
    const rlimit raised{original_.rlim_max, original_.rlim_max};
    ::setrlimit(RLIMIT_NOFILE, &raised);
    for (int count = 0; count < kKeptFree; ++count) kept_free_.push_back(open_file("/", O_PATH));
  }
  RaisedFileLimit(const RaisedFileLimit&) = delete;
  RaisedFileLimit& operator=(const RaisedFileLimit&) = delete;
  ~RaisedFileLimit() { ::setrlimit(RLIMIT_NOFILE, &original_); }

 private:
  rlimit original_{};
  std::vector<Descriptor> kept_free_;
};

// Set IOPRO_BPF_DEBUG to see why a feature is left out.
bool is_debugging() { return std::getenv("IOPRO_BPF_DEBUG") != nullptr; }

void explain(const bpf_program* program, std::string_view problem) {
  if (is_debugging()) fmt::print(stderr, "{}: {}\n", bpf_program__section_name(program), problem);
}

int print_from_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_DEBUG || !is_debugging()) return 0;
  return std::vfprintf(stderr, format, arguments);
}

std::string first_line_of(const char* path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

Error refusal(int error) {
  constexpr std::string_view kOtherWays = "or record with blktrace, whose files iopro also reads";
  if (error == ENOSYS) {
    return Error(
        "this kernel has no BPF. Use one with CONFIG_BPF_SYSCALL, as distributions build it, or "
        "one "
        "with IOPro's patches (see KERNELS.md), {}",
        kOtherWays);
  }
  if (::geteuid() != 0) return Error("recording needs root: run this command with sudo");
  // The verifier does not know the helper that reads kernel memory then.
  if (first_line_of("/sys/kernel/security/lockdown").find("[confidentiality]") !=
          std::string::npos ||
      error == EINVAL) {
    return Error(
        "BPF programs may not read kernel memory here: the kernel is locked down for "
        "confidentiality, or is older than Linux 5.17. Boot with lockdown=integrity, as Secure "
        "Boot "
        "does, or use a newer kernel");
  }
  if (error == EPERM || error == EACCES) {
    return Error(
        "BPF is closed to this process, although it is root: it runs in a container, lacks "
        "CAP_SYS_ADMIN, or has a seccomp filter. Run iopro on the host, or in a privileged "
        "container");
  }
  return Error("the kernel refuses BPF programs ({}). Use one with IOPro's patches, {}",
               std::generic_category().message(error), kOtherWays);
}

template <typename Element>
std::span<Element> map_array(const bpf_map* map) {
  const std::size_t count = bpf_map__max_entries(map);
  void* memory = ::mmap(nullptr, count * sizeof(Element), PROT_READ | PROT_WRITE, MAP_SHARED,
                        bpf_map__fd(map), 0);
  if (memory == MAP_FAILED) throw system_error("cannot map the BPF programs' buffer");
  return {static_cast<Element*>(memory), count};
}

bool is_loaded(std::string_view module) {
  return std::filesystem::exists(std::filesystem::path("/sys/module") / module / "initstate");
}

}  // namespace

raw_survey survey_kernel() {
  libbpf_set_print(print_from_libbpf);
  const std::unique_ptr<survey_bpf, void (*)(survey_bpf*)> skeleton(allocated(survey_bpf__open()),
                                                                    survey_bpf__destroy);
  if (const int error = survey_bpf__load(skeleton.get())) throw refusal(-error);
  raw_survey survey{};
  bpf_test_run_opts run{.sz = sizeof run, .ctx_in = &survey, .ctx_size_in = sizeof survey};
  if (const int error = bpf_prog_test_run_opts(bpf_program__fd(skeleton->progs.survey), &run)) {
    throw refusal(-error);
  }
  if (first_line_of("/proc/sys/kernel/ftrace_enabled") == "0") {
    throw Error(
        "the kernel's function hooks are switched off, and recording with BPF needs them. Switch "
        "them on with `sysctl kernel.ftrace_enabled=1`");
  }
  return survey;
}

Programs::Programs(const KernelBtf& kernel, const Plan& plan) : kernel_(kernel) {
  const RaisedFileLimit limit;
  choose_features(plan);
  const std::uint32_t copies = plan.preemptible ? kCopiesIfPreemptible : kCopiesOtherwise;
  for (std::uint32_t copy = 0; copy < copies; ++copy) copies_.push_back(load_copy(plan, copy));
  map_buffer(plan);
  attach();
}

// The kernel takes a grace period to detach each program, which adds up to seconds. So a child
// inherits the descriptors and is the last to close them, and nobody has to wait for that.
Programs::~Programs() {
  ::munmap(cpus_.data(), cpus_.size_bytes());
  ::munmap(chunks_.data(), chunks_.size_bytes());
  std::array<int, 2> pipe{};
  if (::pipe(pipe.data()) != 0) return;
  const Descriptor reader(pipe[0]);
  const Descriptor writer(pipe[1]);
  std::vector<int> kept{reader.get()};
  for (const auto& [feature, link] : links_) kept.push_back(link.get());
  std::ranges::sort(kept);
  if (::fork() == 0) {
    unsigned first = 0;
    for (const unsigned descriptor : kept) {
      if (first < descriptor) ::close_range(first, descriptor - 1, 0);
      first = descriptor + 1;
    }
    ::close_range(first, ~0U, 0);
    char nothing = 0;
    ::_exit(::chdir("/") == 0 && ::read(reader.get(), &nothing, 1) == 0 ? 0 : 1);
  }
  links_.clear();
}

void Programs::choose_features(const Plan& plan) {
  const SectionHandler handler(kernel_);
  const Skeleton skeleton(allocated(iopro_bpf__open()), iopro_bpf__destroy);
  absl::flat_hash_set<std::string_view> incomplete;
  absl::flat_hash_set<std::string_view> found;  // those of which some hook is there
  for (const bpf_program* program : programs_of(*skeleton)) {
    const Hook hook = hook_of(program, kernel_);
    (hook.target ? found : incomplete).insert(hook.feature);
    if (!hook.target) explain(program, "not in this kernel");
  }
  for (const Feature& feature : features()) {
    if ((feature.layers & plan.layers) != 0) attached_.insert(feature.name);
  }
  for (const Feature& feature : features()) {
    if (!incomplete.contains(feature.name) || !has(feature.name)) continue;
    // A module that is built in may have no folder in sysfs.
    if (feature.module.empty() || is_loaded(feature.module) || found.contains(feature.name)) {
      give_up(feature.name);
    } else {
      attached_.erase(feature.name);
      without_module_.push_back(&feature);
    }
  }
}

std::vector<const Feature*> Programs::loaded_late() const {
  std::vector late = without_module_;
  std::erase_if(late, [](const Feature* feature) { return !is_loaded(feature->module); });
  return late;
}

void Programs::give_up(std::string_view feature) {
  if (attached_.erase(feature) == 0) return;
  std::erase_if(links_, [&](const auto& link) { return link.first == feature; });
  for (const Feature& each : features()) {
    if (each.name == feature) missing_.emplace_back(each.what);
    if (each.needs == feature) give_up(each.name);
  }
}

Programs::Skeleton Programs::open_copy(const Plan& plan, std::uint32_t copy) const {
  Skeleton skeleton(allocated(iopro_bpf__open()), iopro_bpf__destroy);
  raw_config config = plan.config;
  config.copy = copy;
  config.all_have_standby = plan.preemptible ? 1 : 0;
  std::memcpy(&skeleton->rodata->config, &config, sizeof config);
  for (bpf_program* program : programs_of(*skeleton)) {
    const Hook hook = hook_of(program, kernel_);
    bpf_program__set_autoload(program,
                              has(hook.feature) && (copy == 0 || plan.preemptible || hook.is_end));
  }
  auto& maps = skeleton->maps;
  if (copy == 0) {
    bpf_map__set_max_entries(maps.chunks, plan.config.chunks);
    bpf_map__set_max_entries(maps.cpus, plan.cpus);
    return skeleton;
  }
  const auto& shared = copies_.front()->maps;
  for (const auto& [own, original] : {std::pair{maps.chunks, shared.chunks},
                                      {maps.cpus, shared.cpus},
                                      {maps.claims, shared.claims},
                                      {maps.chosen_devices, shared.chosen_devices},
                                      {maps.bss, shared.bss}}) {
    if (bpf_map__reuse_fd(own, bpf_map__fd(original)) != 0) throw system_error("BPF map");
  }
  return skeleton;
}

// A kernel that we have not met may refuse a program. Then that feature is left out.
Programs::Skeleton Programs::load_copy(const Plan& plan, std::uint32_t copy) {
  for (;;) {
    SectionHandler handler(kernel_);
    Skeleton skeleton = open_copy(plan, copy);
    const int error = -iopro_bpf__load(skeleton.get());
    if (error == 0) return skeleton;
    if ((error == ENOMEM || error == E2BIG) && handler.last_feature.empty()) {
      throw no_room_for_buffer(std::int64_t{plan.config.chunks} * RAW_CHUNK_BYTES >> 20);
    }
    if (!has(handler.last_feature)) throw refusal(error);
    give_up(handler.last_feature);
  }
}

void Programs::map_buffer(const Plan& plan) {
  const auto& maps = copies_.front()->maps;
  cpus_ = map_array<raw_cpu>(maps.cpus);
  chunks_ = map_array<raw_chunk>(maps.chunks);
  for (raw_cpu& cpu : cpus_) cpu.cursor = RAW_NO_CHUNK;
  for (const std::uint32_t device : plan.chosen_devices) {
    const std::uint8_t yes = 1;
    if (bpf_map_update_elem(bpf_map__fd(maps.chosen_devices), &device, &yes, BPF_ANY) != 0) {
      throw system_error("too many devices are chosen");
    }
  }
}

// It is cheapest if copy 0 runs first. A tracepoint calls its programs in the order in which they
// were attached, and a function in the reverse.
void Programs::attach() {
  const auto attach_copy = [&](const Skeleton& skeleton, bool tracepoints) {
    for (const bpf_program* program : programs_of(*skeleton)) {
      const Hook hook = hook_of(program, kernel_);
      if (!bpf_program__autoload(program) || !has(hook.feature) ||
          (hook.how == BPF_TRACE_RAW_TP) != tracepoints) {
        continue;
      }
      Descriptor link(bpf_raw_tracepoint_open(nullptr, bpf_program__fd(program)));
      if (link.get() >= 0) {
        links_.emplace_back(hook.feature, std::move(link));
      } else {
        explain(program, std::generic_category().message(errno));
        give_up(hook.feature);
      }
    }
  };
  for (const Skeleton& skeleton : copies_) attach_copy(skeleton, true);
  for (const Skeleton& skeleton : std::views::reverse(copies_)) attach_copy(skeleton, false);

  for (const bpf_program* program : programs_of(*copies_.front())) {
    if (const Hook hook = hook_of(program, kernel_); has(hook.feature)) {
      watched_.emplace_back(bpf_program__fd(program), hook.is_end ? RAW_HOOK_END : RAW_HOOK_TASK);
    }
  }
}

raw_state& Programs::state() const { return copies_.front()->bss->state; }

std::array<std::int64_t, RAW_HOOK_CLASSES> Programs::unhandled() const {
  std::array<std::int64_t, RAW_HOOK_CLASSES> counts{};
  for (const auto& [program, its_class] : watched_) {
    bpf_prog_info info{};
    std::uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(program, &info, &size) != 0) throw system_error("BPF program");
    counts.at(its_class) += static_cast<std::int64_t>(info.recursion_misses);
  }
  for (raw_cpu& cpu : cpus_) {
    for (std::size_t each = 0; each < counts.size(); ++each) {
      counts.at(each) -= std::atomic_ref(cpu.stood_in[each]).load();
    }
  }
  return counts;
}

}  // namespace iopro::bpf
