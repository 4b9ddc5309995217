#include "profiler-core/sources/bpf/survey.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <unistd.h>

#include <fstream>
#include <memory>

#include "survey.skel.h"

namespace iopro::bpf {
namespace {

int print_from_libbpf(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_DEBUG || !is_debugging()) return 0;
  return std::vfprintf(stderr, format, arguments);
}

std::string first_line_of(const char* path) {
  std::string line;
  std::getline(std::ifstream(path), line);
  return line;
}

auto load_survey() {
  std::unique_ptr<survey_bpf, void (*)(survey_bpf*)> skeleton(allocated(survey_bpf__open()),
                                                              survey_bpf__destroy);
  if (const int error = survey_bpf__load(skeleton.get())) throw refusal(-error);
  return skeleton;
}

template <typename Context>
Context run(const bpf_program* program, Context context) {
  bpf_test_run_opts options{
      .sz = sizeof options, .ctx_in = &context, .ctx_size_in = sizeof context};
  if (const int error = bpf_prog_test_run_opts(bpf_program__fd(program), &options)) {
    throw refusal(-error);
  }
  return context;
}

}  // namespace

bool is_debugging() { return std::getenv("IOPRO_BPF_DEBUG") != nullptr; }

Error refusal(int error) {
  constexpr std::string_view kOtherWays = "or record with blktrace, whose files iopro also reads";
  if (error == ENOSYS) {
    return Error(
        "this kernel has no BPF. Use one with CONFIG_BPF_SYSCALL, as distributions build it, or "
        "one with IOPro's patches (see KERNELS.md), {}",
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
        "Boot does, or use a newer kernel");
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

raw_survey survey_kernel() {
  libbpf_set_print(print_from_libbpf);
  const raw_survey survey = run(load_survey()->progs.survey, raw_survey{});
  if (first_line_of("/proc/sys/kernel/ftrace_enabled") == "0") {
    throw Error(
        "the kernel's function hooks are switched off, and recording with BPF needs them. Switch "
        "them on with `sysctl kernel.ftrace_enabled=1`");
  }
  return survey;
}

std::vector<std::uint64_t> addresses_of(std::span<const std::string> symbols) {
  const auto skeleton = load_survey();
  std::vector<std::uint64_t> addresses;
  for (const std::string& name : symbols) {
    raw_symbol symbol{};
    name.copy(symbol.name, sizeof symbol.name - 1);
    addresses.push_back(run(skeleton->progs.find_symbol, symbol).address);
  }
  return addresses;
}

}  // namespace iopro::bpf
