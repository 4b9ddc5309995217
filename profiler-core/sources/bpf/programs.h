// Loads the BPF programs and attaches them. Only descriptors keep them in the kernel, so they are
// gone when this process is, however it ends.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "profiler-core/sources/bpf/attach_groups.h"
#include "profiler-core/sources/bpf/features.h"
#include "profiler-core/sources/bpf/object_file.h"

namespace iopro::bpf {

class Programs {
 public:
  struct Plan {
    raw_config config{};
    std::uint32_t cpus = 0;
    std::uint32_t layers = 0;  // a bit for each iopro_layer that is on
    std::vector<std::uint32_t> chosen_devices;
  };

  // Nothing is recorded until raw_state::enabled is set.
  Programs(const KernelBtf& kernel, const Plan& plan);
  Programs(const Programs&) = delete;
  Programs& operator=(const Programs&) = delete;
  ~Programs();

  bool has(std::string_view feature) const { return attached_.contains(feature); }
  // What this kernel could do, but has no hook for.
  const std::vector<std::string>& missing() const { return missing_; }
  // What is not recorded because its module has been loaded since the programs were.
  std::vector<std::string> missed_modules() const;

  // These are shared with the programs.
  raw_state& state() const { return *state_; }
  std::span<raw_cpu> cpus() const { return cpus_; }
  std::span<raw_chunk> chunks() const { return chunks_; }

  // How often the kernel skipped a program and no standby copy handled the event, by
  // raw_hook_class. For a moment, this counts an event that a standby copy is about to handle.
  std::array<std::int64_t, RAW_HOOK_CLASSES> unhandled() const;

 private:
  void choose_features(const Plan& plan);
  void load(const KernelBtf& kernel, const Plan& plan);
  // Returns false if the kernel refuses to attach a group.
  bool attach(const KernelBtf& kernel);
  void attach_copy(const Hook& hook, int program);
  bool attach_groups(const KernelBtf& kernel);
  void unmap_buffer();
  void give_up(std::string_view feature);
  void map_buffer(const Plan& plan);
  template <typename Variable>
  Variable& variable(std::string_view name) const {
    return *reinterpret_cast<Variable*>(&variables_[object_.offset_of(name)]);
  }

  ObjectFile object_;
  Grouping grouping_;
  absl::flat_hash_set<std::string_view> attached_;
  std::vector<std::string> missing_;
  std::vector<const Feature*> without_module_;
  std::vector<std::pair<std::string_view, Descriptor>> links_;  // with their features
  Sessions sessions_;
  std::vector<const Program*> watched_;
  std::span<std::byte> variables_;
  raw_state* state_ = nullptr;
  std::span<raw_cpu> cpus_;
  std::span<raw_chunk> chunks_;
};

}  // namespace iopro::bpf
