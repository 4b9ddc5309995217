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

struct bpf_map;
struct bpf_object;
struct bpf_prog_load_opts;
struct bpf_program;

namespace iopro::bpf {

struct Hook {
  bpf_program* program = nullptr;
  std::string_view feature;
  bpf_attach_type how{};
  std::optional<KernelBtf::Target> target;  // none if this kernel lacks the place
  raw_hook_class its_class = RAW_HOOK_TASK;
  // The loaded programs: the first copy and then its standby copies.
  int first = -1;
  std::vector<Descriptor> standby;

  // Tells whoever is debugging why this hook cannot be used.
  void explain(std::string_view problem) const;
};

class ObjectFile {
 public:
  // What became of load(). `feature` is the one whose program the kernel refused, if it did.
  struct Outcome {
    int error = 0;
    std::string_view feature;
  };

  // Opens the programs that suit this kernel, and finds their places in it.
  explicit ObjectFile(const KernelBtf& kernel);

  std::span<const Hook> hooks() const { return hooks_; }
  bpf_map* map(const char* name) const;
  // The place of a variable in the map ".bss".
  std::size_t offset_of(std::string_view variable) const;

  // Loads the hooks that `is_wanted` chooses by their features. It can be tried only once.
  Outcome load(const raw_config& config, const std::function<bool(std::string_view)>& is_wanted);

 private:
  static int prepare(bpf_program* program, bpf_prog_load_opts* options, long cookie);
  void load_standby_copies(Hook& hook, const bpf_prog_load_opts& options) const;

  std::unique_ptr<bpf_object, void (*)(bpf_object*)> object_;
  std::vector<Hook> hooks_;
  bool all_have_standby_ = false;
  std::string_view last_feature_;
  static inline ObjectFile* loading_ = nullptr;  // libbpf's callback has no other way to it
};

}  // namespace iopro::bpf
