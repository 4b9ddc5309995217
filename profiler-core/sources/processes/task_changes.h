// The kernel's notices that a thread has started, run a program, been renamed, mapped code or
// ended. They come through perf events, and cost nothing in between.
#pragma once

#include <optional>
#include <string>

#include "profiler-core/sources/processes/perf_rings.h"

namespace iopro {

// Executable memory.
struct CodeMapping {
  std::uint64_t start = 0;
  std::uint64_t end = 0;
  std::uint64_t file_offset = 0;
  std::uint64_t device = 0;
  std::uint64_t inode = 0;  // 0 if it is not of a file
  std::string path;         // as the process saw it, or a name such as [vdso]
};

struct TaskChange {
  enum class Kind : std::uint8_t { fork, exec, rename, map, exit };

  Kind kind{};
  Nanos time = 0;
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::uint32_t parent_pid = 0;  // these two are for a fork
  std::uint32_t parent_tid = 0;
  std::string comm;  // for an exec or a rename
  CodeMapping mapping;

  bool is_of_main_thread() const { return pid == tid; }
};

// A path may take a page.
inline constexpr Bytes kLargestTaskChange = 4096 + 256;

// Each change makes a descriptor readable.
PerfRings watch_task_changes();
std::optional<TaskChange> decode_task_change(const PerfRecord& record);

}  // namespace iopro
