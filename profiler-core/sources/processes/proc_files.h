// What /proc tells about other processes. A process that has ended gives empty results.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profiler-core/sources/processes/task_changes.h"

namespace iopro {

struct TaskStatus {
  std::string comm;
  std::uint32_t parent_pid = 0;
  std::uint32_t namespace_pid = 0;
  std::uint32_t uid = 0;
  bool kernel = false;
  bool has_swapped = false;
  std::uint64_t start_time = 0;  // coarse, but enough to notice that a PID has been reused
  std::uint64_t arguments_start = 0;
};

// A command line is cut at this length.
inline constexpr std::size_t kMaxCommandLine = 4096;

// The recorders give PIDs and times as the whole machine knows them. In a container, /proc and
// perf events may not.
bool shares_kernels_pids_and_clock();

std::vector<std::uint32_t> list_processes();
std::optional<TaskStatus> read_status(std::uint32_t tid);
std::string read_exe(std::uint32_t pid);
// With a NUL after each argument. It is empty if it would have to be read in from swap.
std::string read_command_line(std::uint32_t pid, const TaskStatus& status);
std::vector<CodeMapping> read_code_mappings(std::uint32_t pid);

}  // namespace iopro
