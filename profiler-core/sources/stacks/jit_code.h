// The code in a process's memory that comes from no file. A JIT compiler may name its functions in
// /tmp/perf-PID.map, with a line "START SIZE NAME" for each.
#pragma once

#include <absl/container/btree_map.h>

#include <mutex>

#include "profiler-core/sources/stacks/code_object.h"

namespace iopro {

// An offset in it is an address in the process.
class JitCode final : public CodeObject {
 public:
  explicit JitCode(std::uint32_t pid);

  std::vector<SourceFrame> frames_at(std::uint64_t address) override;

 private:
  struct Function {
    std::uint64_t size = 0;
    std::string name;
  };

  UnwindRule rule_at(std::uint64_t address) override;
  const Function* find(std::uint64_t address) const;
  void read_new_lines();

  std::vector<std::string> paths_;
  std::optional<std::uint32_t> owner_;
  std::mutex mutex_;
  Bytes read_ = 0;
  absl::btree_map<std::uint64_t, Function> functions_;
};

}  // namespace iopro
