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

constexpr const char* kReturnTrampoline = "arch_rethook_trampoline";

// Debian 12's libbpf knows neither kind of link. These are the parts of union bpf_attr and of
// struct bpf_link_info that they use.
struct LinkStart {
  int program;
  int target = 0;
  std::uint32_t how;
  std::uint32_t flags = 0;
};
struct MultiLink {
  LinkStart start;
  const std::uint32_t* ids;
  const std::uint64_t* cookies;
  std::uint64_t count;
};
struct SessionLink {
  LinkStart start;
  std::uint32_t flags = 0;
  std::uint32_t count;
  const char** symbols = nullptr;
  const std::uint64_t* addresses;
};
struct SessionInfo {
  std::array<std::uint64_t, 4> before;
  std::uint64_t missed;
};

template <typename Link>
bool add_link(std::vector<Descriptor>& links, const Dispatcher& dispatcher, const Link& link) {
  links.emplace_back(static_cast<int>(::syscall(SYS_bpf, BPF_LINK_CREATE, &link, sizeof link)));
  if (!links.back()) dispatcher.explain(std::generic_category().message(errno));
  return static_cast<bool>(links.back());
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
  return module.empty() ? hook.place : fmt::format("{}:{}", module, hook.place);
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

// The kernel skips all kprobe programs on a CPU while any task there is inside a system call on a
// BPF map, and standby copies cannot help with that. So sessions are only for kernels that do not
// preempt such a task. They are also only for the fprobe of Linux 6.10 to 6.13, which has rethooks.
Grouping choose_grouping(const KernelBtf& kernel, bool is_preemptible) {
  if (kernel.constant("BPF_TRACE_FENTRY_MULTI")) return Grouping::multi;
#if defined(__x86_64__)
  constexpr bool kHasSessionPrograms = true;
#else
  constexpr bool kHasSessionPrograms = false;
#endif
  const bool has_sessions = kHasSessionPrograms && kernel.constant("BPF_TRACE_KPROBE_SESSION") &&
                            kernel.function("fprobe_exit_handler");
  // With kernel.kptr_restrict=2, even root is told no addresses.
  return has_sessions && !is_preemptible && addresses_of({{kReturnTrampoline}}).front() != 0
             ? Grouping::session
             : Grouping::none;
}

std::optional<std::vector<Descriptor>> attach_multi(std::span<const Dispatcher> dispatchers,
                                                    const IsWanted& is_wanted) {
  std::vector<Descriptor> links;
  for (const Dispatcher& dispatcher : dispatchers) {
    std::vector<std::uint32_t> ids;
    std::vector<std::uint64_t> numbers;
    for (const Hook* function : functions_of(dispatcher, is_wanted)) {
      ids.push_back(function->target->id);
      numbers.push_back(function->number);
    }
    if (ids.empty()) continue;
    for (const int copy : dispatcher.copies()) {
      const MultiLink link{
          {.program = copy, .how = dispatcher.how}, ids.data(), numbers.data(), ids.size()};
      if (!add_link(links, dispatcher, link)) return std::nullopt;
    }
  }
  return links;
}

std::optional<std::vector<Descriptor>> attach_sessions(std::span<const Dispatcher> dispatchers,
                                                       const IsWanted& is_wanted,
                                                       raw_functions& table, std::size_t cpus) {
  std::vector<std::string> symbols{kReturnTrampoline};
  for (const Dispatcher& dispatcher : dispatchers) {
    for (const Hook* each : functions_of(dispatcher, is_wanted))
      symbols.push_back(symbol_of(*each));
  }
  const std::vector<std::uint64_t> all = addresses_of(symbols);
  auto next = all.begin();
  table.return_trampoline = *next++;
  absl::btree_map<std::uint64_t, std::uint8_t> numbers;
  std::vector<std::vector<std::uint64_t>> lists;
  for (const Dispatcher& dispatcher : dispatchers) {
    lists.emplace_back();
    for (const Hook* function : functions_of(dispatcher, is_wanted)) {
      numbers[*next] = function->number;
      lists.back().push_back(*next++);
    }
  }
  fill_table(table, numbers);

  // A link can follow two calls at once for each CPU and each address in its list, which would be
  // too few when all threads wait for a stalled disk. So the list repeats an address.
  constexpr std::size_t kCallsAtOnce = 16384;
  // This byte of a function is in its call of the tracer, whether or not an endbr64 comes first.
  // For any other, the kernel would search all symbols of its module.
  constexpr std::uint64_t kInTracerCall = 4;
  std::vector<Descriptor> links;
  for (std::size_t index = 0; index < lists.size(); ++index) {
    std::vector<std::uint64_t>& list = lists[index];
    if (list.empty()) continue;
    list.resize(std::max(list.size(), kCallsAtOnce / (2 * cpus)), list.front() + kInTracerCall);
    const Dispatcher& dispatcher = dispatchers[index];
    const SessionLink link{.start = {.program = dispatcher.first, .how = dispatcher.how},
                           .count = static_cast<std::uint32_t>(list.size()),
                           .addresses = list.data()};
    if (!add_link(links, dispatcher, link)) return std::nullopt;
  }
  return links;
}

std::int64_t missed_by_session(const Descriptor& link) {
  SessionInfo info{};
  std::uint32_t size = sizeof info;
  if (bpf_obj_get_info_by_fd(link.get(), &info, &size) != 0) throw system_error("BPF link");
  return static_cast<std::int64_t>(info.missed);
}

}  // namespace iopro::bpf
