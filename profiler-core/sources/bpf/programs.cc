#include "profiler-core/sources/bpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <ranges>

#include "profiler-core/sources/bpf/detaching.h"
#include "profiler-core/sources/bpf/survey.h"
#include "profiler-core/sources/control/recorder.h"

namespace iopro::bpf {
namespace {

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

template <typename Element>
std::span<Element> map_array(const bpf_map* map) {
  const std::size_t bytes = std::size_t{bpf_map__max_entries(map)} * bpf_map__value_size(map);
  void* memory = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0);
  if (memory == MAP_FAILED) throw system_error("cannot map the BPF programs' buffer");
  return {static_cast<Element*>(memory), bytes / sizeof(Element)};
}

bool is_loaded(std::string_view module) {
  return std::filesystem::exists(std::filesystem::path("/sys/module") / module / "initstate");
}

}  // namespace

Programs::Programs(const KernelBtf& kernel, const Plan& plan)
    : object_(kernel), grouping_(choose_grouping(kernel, plan.config.all_have_standby != 0)) {
  const RaisedFileLimit limit;
  choose_features(plan);
  for (;; object_ = ObjectFile(kernel)) {
    load(kernel, plan);
    map_buffer(plan);
    wait_for_earlier_detaching();
    if (attach(kernel)) return;
    // One by one, the hooks show which of them this kernel cannot take.
    grouping_ = Grouping::none;
    links_.clear();
    unmap_buffer();
  }
}

Programs::~Programs() {
  unmap_buffer();
  std::vector<Descriptor> links = std::move(sessions_.links);
  std::ranges::move(sessions_.idle_probes, std::back_inserter(links));
  for (auto& [feature, link] : links_) links.push_back(std::move(link));
  detach_in_background(std::move(links));
}

void Programs::choose_features(const Plan& plan) {
  absl::flat_hash_set<std::string_view> incomplete;
  absl::flat_hash_set<std::string_view> found;  // those of which some hook is there
  for (const Hook& hook : object_.hooks()) {
    (hook.target ? found : incomplete).insert(hook.feature);
    if (!hook.target) hook.explain("not in this kernel");
  }
  for (const Feature& feature : features()) {
    if ((feature.layers & plan.layers) != 0) attached_.insert(feature.name);
  }
  for (const Feature& feature : features()) {
    // What it needs may be in a module that is not loaded.
    if (!feature.needs.empty() && !has(feature.needs)) attached_.erase(feature.name);
    if (!incomplete.contains(feature.name) || !has(feature.name)) continue;
    // A module that is built in may have no folder in sysfs.
    if (feature.module.empty() || is_loaded(feature.module) || found.contains(feature.name)) {
      give_up(feature.name);
    } else {
      attached_.erase(feature.name);
      // A module's first feature is its main one, and stands for the others.
      if (without_module_.empty() || without_module_.back()->module != feature.module) {
        without_module_.push_back(&feature);
      }
    }
  }
}

std::vector<std::string> Programs::missed_modules() const {
  std::vector<std::string> phrases;
  for (const Feature* feature : without_module_) {
    if (!is_loaded(feature->module)) continue;
    phrases.push_back(fmt::format("{}, as the module {} was loaded after the start", feature->what,
                                  feature->module));
  }
  return phrases;
}

void Programs::give_up(std::string_view feature) {
  if (attached_.erase(feature) == 0) return;
  std::erase_if(links_, [&](const auto& link) { return link.first == feature; });
  for (const Feature& each : features()) {
    if (each.name == feature) missing_.emplace_back(each.what);
    if (each.needs == feature) give_up(each.name);
  }
}

// A kernel that we have not met may refuse a program. Then that feature is left out.
void Programs::load(const KernelBtf& kernel, const Plan& plan) {
  for (bool all_types = false;; object_ = ObjectFile(kernel, all_types)) {
    bpf_map__set_max_entries(object_.map("chunks"), plan.config.chunks);
    const auto [error, feature] =
        object_.load(plan.config, grouping_, [&](std::string_view each) { return has(each); });
    if (error == 0) return;
    if ((error == ENOMEM || error == E2BIG) && feature.empty()) {
      throw no_room_for_buffer(std::int64_t{plan.config.chunks} * RAW_CHUNK_BYTES >> 20);
    }
    if (feature == ObjectFile::kDispatcher) {
      grouping_ = Grouping::none;
    } else if (has(feature)) {
      give_up(feature);
    } else if (std::exchange(all_types, true) &&
               std::exchange(grouping_, Grouping::none) == Grouping::none) {
      throw refusal(error);
    }
  }
}

void Programs::map_buffer(const Plan& plan) {
  variables_ = map_array<std::byte>(object_.map(".bss"));
  state_ = &variable<raw_state>("state");
  cpus_ = {&variable<raw_cpu>("cpus"), std::min<std::size_t>(plan.cpus, RAW_MOST_CPUS)};
  chunks_ = map_array<raw_chunk>(object_.map("chunks"));
  for (raw_cpu& cpu : cpus_) cpu.cursor = RAW_NO_CHUNK;
  const int chosen = bpf_map__fd(object_.map("chosen_devices"));
  for (const std::uint32_t device : plan.chosen_devices) {
    const std::uint8_t yes = 1;
    if (bpf_map_update_elem(chosen, &device, &yes, BPF_ANY) != 0) {
      throw system_error("too many devices are chosen");
    }
  }
}

void Programs::unmap_buffer() {
  ::munmap(variables_.data(), variables_.size_bytes());
  ::munmap(chunks_.data(), chunks_.size_bytes());
}

void Programs::attach_copy(const Hook& hook, int program) {
  if (!has(hook.feature)) return;
  Descriptor link(bpf_raw_tracepoint_open(nullptr, program));
  if (link) {
    links_.emplace_back(hook.feature, std::move(link));
  } else {
    hook.explain(std::generic_category().message(errno));
    give_up(hook.feature);
  }
}

bool Programs::attach(const KernelBtf& kernel) {
  const auto is_in_kernel = [](const Program& program) { return program.first >= 0; };
  for (const Hook& hook : object_.hooks()) {
    if (!is_in_kernel(hook)) continue;
    for (const int copy : hook.copies()) attach_copy(hook, copy);
  }
  if (grouping_ != Grouping::none && !attach_groups(kernel)) return false;
  for (const Hook& hook : object_.hooks()) {
    if (is_in_kernel(hook) && has(hook.feature)) watched_.push_back(&hook);
  }
  for (const Dispatcher& dispatcher : object_.dispatchers()) {
    if (is_in_kernel(dispatcher) && dispatcher.its_class == RAW_HOOK_TASK)
      watched_.push_back(&dispatcher);
  }
  return true;
}

bool Programs::attach_groups(const KernelBtf& kernel) {
  const auto is_wanted = [&](const Hook& hook) { return has(hook.feature); };
  auto sessions = attach_sessions(kernel, object_.dispatchers(), is_wanted,
                                  variable<raw_functions>("functions"), cpus_.size());
  if (sessions) sessions_ = std::move(*sessions);
  return sessions.has_value();
}

std::array<std::int64_t, RAW_HOOK_CLASSES> Programs::unhandled() const {
  std::array<std::int64_t, RAW_HOOK_CLASSES> counts{};
  counts[RAW_HOOK_TASK] = sessions_.missed();
  for (const Program* program : watched_) {
    bpf_prog_info info{};
    std::uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(program->first, &info, &size) != 0)
      throw system_error("BPF program");
    counts.at(program->its_class) += static_cast<std::int64_t>(info.recursion_misses);
  }
  for (raw_cpu& cpu : cpus_) {
    for (std::size_t each = 0; each < counts.size(); ++each) {
      counts.at(each) -= std::atomic_ref(cpu.stood_in[each]).load();
    }
  }
  return counts;
}

}  // namespace iopro::bpf
