// The running kernel's description of itself: its functions, tracepoints and constants.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/io/descriptor.h"

struct btf;

namespace iopro::bpf {

class KernelBtf {
 public:
  using Btf = std::unique_ptr<btf, void (*)(btf*)>;

  // Something that a program can attach to.
  struct Target {
    std::uint32_t id = 0;
    int module = 0;  // a descriptor of its module's BTF, or 0 for the kernel itself
    std::string_view module_name;
  };

  // Throws if the kernel has no BTF. Targets are found in `modules` too, where they are loaded.
  explicit KernelBtf(const std::vector<std::string_view>& modules);

  std::optional<Target> function(std::string_view name) const;
  std::optional<Target> tracepoint(std::string_view name) const;
  // The value of an enumerator.
  std::optional<std::uint32_t> constant(std::string_view name) const;
  // 1 << constant(name), or 0 if there is none.
  std::uint32_t mask(std::string_view name) const;

  const btf& types() const { return *kernel_; }
  // Those of all modules that are loaded. Each one's own types follow the kernel's.
  const std::vector<Btf>& modules() const { return modules_; }

 private:
  void index(const btf& types, std::uint32_t first_id, Target place);
  void add_modules(const std::vector<std::string_view>& modules);

  Btf kernel_;
  std::vector<Btf> modules_;
  std::vector<Descriptor> module_descriptors_;
  // The names point into the BTF. Tracepoints are types whose names begin with "btf_trace_".
  absl::flat_hash_map<std::string_view, Target> targets_;
  absl::flat_hash_map<std::string_view, std::uint32_t> constants_;
};

}  // namespace iopro::bpf
