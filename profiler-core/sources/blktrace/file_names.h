// The names that blktrace gives its files, NAME.blktrace.CPU, and the files that a name stands for.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

namespace iopro::blktrace {

struct PerCpuName {
  // In any letter case, and with or without an ending such as ".gz".
  static std::optional<PerCpuName> of(const std::filesystem::path& file);

  std::filesystem::path recording;  // the folder and NAME
  std::uint32_t cpu = 0;

  friend bool operator<(const PerCpuName& left, const PerCpuName& right) {
    return left.recording != right.recording ? left.recording < right.recording
                                             : left.cpu < right.cpu;
  }
};

// The files that `path` stands for, in order of name: it is their folder, NAME, or one of them.
std::vector<std::filesystem::path> per_cpu_files(const std::filesystem::path& path);

}  // namespace iopro::blktrace
