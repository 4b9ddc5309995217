// The compiled programs that are inside the binary, and their loading into the kernel.
#pragma once

#include <linux/bpf.h>

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "profiler-core/sources/bpf/kernel_btf.h"
#include "profiler-core/sources/bpf/programs/records.h"
#include "profiler-core/sources/bpf/small_btf.h"

struct bpf_map;
struct bpf_object;
struct bpf_prog_load_opts;
struct bpf_program;

namespace iopro::bpf {

// Which of the groups of programs/groups.h are served by one program each.
enum class Grouping : std::uint8_t { none, all_but_busy, all };

struct Program {
  bpf_program* program = nullptr;
  bpf_attach_type how{};
  std::optional<KernelBtf::Target> target;  // none if this kernel lacks the place
  raw_hook_class its_class = RAW_HOOK_TASK;
  // As loaded: the first copy and then its standby copies. -1 if it is not.
  int first = -1;
  std::vector<Descriptor> standby;

  // In the order in which to attach them.
  std::vector<int> copies() const;
  // Tells whoever is debugging why this program cannot be used.
  void explain(std::string_view problem) const;
};

struct Hook : Program {
  std::string_view feature;
  std::string place;        // the name of its function or tracepoint in this kernel
  std::string_view group;   // empty if it is in none
  std::uint8_t number = 0;  // of its function in the group, as in enum raw_grouped
};

// A program that stands for the hooks of a group, which are then not loaded themselves. For hooks
// that may run in an interrupt, it is only one more standby copy.
struct Dispatcher : Program {
  std::string_view group;
  std::vector<const Hook*> hooks;
};

class ObjectFile {
 public:
  // What became of load(). `feature` is the one whose program the kernel refused, if it did.
  struct Outcome {
    int error = 0;
    std::string_view feature;
  };

  // The kernel's name for the way in which dispatchers are attached.
  static constexpr std::string_view kSessionType = "BPF_TRACE_KPROBE_SESSION";
  // In place of a feature, if the kernel refused a dispatcher.
  static constexpr std::string_view kDispatcher = "dispatcher";

  // Opens the programs that suit this kernel, and finds their places in it.
  // With `all_types`, libbpf searches all of the kernel's types itself, which is slow.
  explicit ObjectFile(const KernelBtf& kernel, bool all_types = false);

  std::span<const Hook> hooks() const { return hooks_; }
  std::span<const Dispatcher> dispatchers() const { return dispatchers_; }
  bpf_map* map(const char* name) const;
  // The place of a variable in the map ".bss".
  std::size_t offset_of(std::string_view variable) const;

  // Loads the hooks that `is_wanted` chooses by their features. It can be tried only once.
  Outcome load(const raw_config& config, Grouping grouping,
               const std::function<bool(std::string_view)>& is_wanted);

 private:
  void form_groups(Grouping grouping);
  static int prepare(bpf_program* program, bpf_prog_load_opts* options, long cookie);
  void load_standby_copies(Program& program, const bpf_prog_load_opts& options) const;

  SmallBtf types_;
  std::unique_ptr<bpf_object, void (*)(bpf_object*)> object_;
  std::vector<Hook> hooks_;
  std::vector<Dispatcher> dispatchers_;
  bool all_have_standby_ = false;
  std::string_view last_feature_;
  static inline ObjectFile* loading_ = nullptr;  // libbpf's callback has no other way to it
};

}  // namespace iopro::bpf
