// The few of the kernel's types that the programs use, for libbpf to fit the programs to. Given
// the kernel's own BTF, it would search all 130,000 types for each of them, which took a third of
// the start.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>
#include <linux/bpf.h>

#include <span>
#include <string>

#include "profiler-core/sources/bpf/kernel_btf.h"

namespace iopro::bpf {

class SmallBtf {
 public:
  SmallBtf();

  // libbpf reads this file when it loads the programs.
  std::string path() const;
  // Writes the file, with the kernel's form of each type that `programs` names.
  void fill(const KernelBtf& kernel, const btf& programs);
  // Where code holds the ID of a structure in the file, gives it the kernel's own.
  void restore_ids(std::span<bpf_insn> code) const;

 private:
  struct Source {
    const btf* types;
    std::uint32_t id;
  };

  static std::vector<Source> find_named(const KernelBtf& kernel, const btf& programs);
  std::uint32_t copy(btf& to, const btf& kernel, Source source);

  Descriptor file_;
  absl::flat_hash_map<const void*, std::uint32_t> copies_;  // by the original type
  // In code, an enumerator's value looks just like an ID. So no structure gets one of these.
  absl::flat_hash_set<std::uint32_t> enumerators_;
  absl::flat_hash_map<std::uint32_t, std::uint32_t> kernel_ids_;  // of structures, by their copies'
};

}  // namespace iopro::bpf
