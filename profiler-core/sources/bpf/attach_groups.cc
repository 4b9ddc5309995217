#include "profiler-core/sources/bpf/attach_groups.h"

#include <absl/container/btree_map.h>
#include <bpf/bpf.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <random>

#include "profiler-core/sources/bpf/survey.h"

namespace iopro::bpf {
namespace {

const char* return_trampoline(const KernelBtf& kernel) {
  return has_rethooks(kernel) ? "arch_rethook_trampoline" : "return_to_handler";
}

// Debian 12's libbpf does not know this kind of link. These are the parts of union bpf_attr and of
// struct bpf_link_info that it uses.
struct SessionLink {
  int program;
  int target = 0;
  std::uint32_t how;
  std::array<std::uint32_t, 2> flags{};
  std::uint32_t count;
  const char** symbols = nullptr;
  const std::uint64_t* addresses;
};
struct SessionInfo {
  std::array<std::uint64_t, 4> before;
  std::uint64_t missed;
};

// Returns false if the kernel has refused the link.
bool add_link(std::vector<Descriptor>& links, const Program& program, long link) {
  links.emplace_back(static_cast<int>(link));
  if (!links.back()) program.explain(std::generic_category().message(errno));
  return static_cast<bool>(links.back());
}

// A tracepoint passes through its __traceiter_ function only if it has two probes or more.
bool add_idle_probes(std::vector<Descriptor>& links, const Hook& event) {
  constexpr std::array<bpf_insn, 2> kReturnZero{
      {{.code = BPF_ALU64 | BPF_MOV | BPF_K}, {.code = BPF_JMP | BPF_EXIT}}};
  const Descriptor idle(bpf_prog_load(BPF_PROG_TYPE_RAW_TRACEPOINT, "iopro_idle", "GPL",
                                      kReturnZero.data(), kReturnZero.size(), nullptr));
  const auto add_one = [&] {
    return add_link(links, event, bpf_raw_tracepoint_open(event.place.c_str(), idle.get()));
  };
  const bool has_first = add_one();
  return has_first && add_one();
}

// The wanted hooks, and of a function's two only one.
std::vector<const Hook*> functions_of(const Dispatcher& dispatcher, const IsWanted& is_wanted) {
  std::vector<const Hook*> functions;
  for (const Hook* hook : dispatcher.hooks) {
    if (is_wanted(*hook) && std::ranges::count(functions, hook->number, &Hook::number) == 0) {
      functions.push_back(hook);
    }
  }
  return functions;
}

std::string symbol_of(const Hook& hook) {
  const std::string_view module = hook.target->module_name;
  return fmt::format("{}{}{}{}", module, module.empty() ? "" : ":",
                     hook.how == BPF_TRACE_RAW_TP ? "__traceiter_" : "", hook.place);
}

void fill_table(raw_functions& table, const absl::btree_map<std::uint64_t, std::uint8_t>& numbers) {
  // NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): any sequence will do
  std::mt19937_64 random;
  const auto takes_free_place = [&](const auto& function) {
    return std::exchange(table.numbers[RAW_FUNCTION_PLACE(&table, function.first)],
                         function.second) == 0;
  };
  do {
    table.multiplier = random();
    std::ranges::fill(table.numbers, 0);
  } while (!std::ranges::all_of(numbers, takes_free_place));
}

}  // namespace

bool has_rethooks(const KernelBtf& kernel) {
  return kernel.function("fprobe_exit_handler").has_value();
}

Grouping choose_grouping(const KernelBtf& kernel, bool is_preemptible) {
#if defined(__x86_64__)
  constexpr bool kHasSessionPrograms = true;
#else
  constexpr bool kHasSessionPrograms = false;
#endif
  // With kernel.kptr_restrict=2, even root is told no addresses.
  if (!kHasSessionPrograms || !kernel.constant(ObjectFile::kSessionType) ||
      !kernel.function("register_fprobe_ips") ||
      addresses_of({{return_trampoline(kernel)}}).front() == 0) {
    return Grouping::none;
  }
  return is_preemptible ? Grouping::all : Grouping::all_but_busy;
}

std::optional<Sessions> attach_sessions(const KernelBtf& kernel,
                                        std::span<const Dispatcher> dispatchers,
                                        const IsWanted& is_wanted, raw_functions& table,
                                        std::size_t cpus) {
  std::vector<std::string> symbols{return_trampoline(kernel)};
  for (const Dispatcher& dispatcher : dispatchers) {
    for (const Hook* each : functions_of(dispatcher, is_wanted))
      symbols.push_back(symbol_of(*each));
  }
  const std::vector<std::uint64_t> all = addresses_of(symbols);
  if (std::ranges::count(all, 0) != 0) return std::nullopt;
  auto next = all.begin();
  table.return_trampoline = *next++;
  absl::btree_map<std::uint64_t, std::uint8_t> numbers;
  std::vector<std::vector<std::uint64_t>> lists;
  Sessions sessions;
  for (const Dispatcher& dispatcher : dispatchers) {
    lists.emplace_back();
    for (const Hook* function : functions_of(dispatcher, is_wanted)) {
      numbers[*next] = function->number;
      lists.back().push_back(*next++);
      const bool lacks_probes = function->how == BPF_TRACE_RAW_TP && function->first < 0;
      if (lacks_probes && !add_idle_probes(sessions.idle_probes, *function)) return std::nullopt;
    }
  }
  fill_table(table, numbers);

  // With rethooks, a link can follow two calls at once for each CPU and each address in its list.
  // That is too few when all threads wait for a stalled disk, so the list repeats an address.
  constexpr std::size_t kCallsAtOnce = 16384;
  // This byte of a function is in its call of the tracer, whether or not an endbr64 comes first.
  // For any other, the kernel would search all symbols of its module.
  constexpr std::uint64_t kInTracerCall = 4;
  const std::size_t least_addresses = has_rethooks(kernel) ? kCallsAtOnce / (2 * cpus) : 0;
  for (std::size_t index = 0; index < lists.size(); ++index) {
    std::vector<std::uint64_t>& list = lists[index];
    if (list.empty()) continue;
    list.resize(std::max(list.size(), least_addresses), list.front() + kInTracerCall);
    const Dispatcher& dispatcher = dispatchers[index];
    const SessionLink link{.program = dispatcher.first,
                           .how = dispatcher.how,
                           .count = static_cast<std::uint32_t>(list.size()),
                           .addresses = list.data()};
    const long made = ::syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof link);
    if (!add_link(sessions.links, dispatcher, made)) return std::nullopt;
  }
  return sessions;
}

std::int64_t Sessions::missed() const {
  std::int64_t missed = 0;
  for (const Descriptor& link : links) {
    SessionInfo info{};
    std::uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(link.get(), &info, &size) != 0) throw system_error("BPF link");
    missed += static_cast<std::int64_t>(info.missed);
  }
  return missed;
}

}  // namespace iopro::bpf
