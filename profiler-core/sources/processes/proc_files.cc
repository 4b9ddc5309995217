#include "profiler-core/sources/processes/proc_files.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <filesystem>

namespace iopro {
namespace {

using Words = std::vector<absl::string_view>;

Descriptor open_in_proc(std::uint32_t tid, std::string_view name) {
  return Descriptor(::open(fmt::format("/proc/{}/{}", tid, name).c_str(), O_RDONLY | O_CLOEXEC));
}

std::string read_in_proc(std::uint32_t tid, std::string_view name, std::size_t limit = SIZE_MAX) {
  const Descriptor file = open_in_proc(tid, name);
  std::string text;
  std::array<char, 4096> block;
  while (file && text.size() < limit) {
    const ssize_t got =
        ::read(file.get(), block.data(), std::min(block.size(), limit - text.size()));
    if (got <= 0) break;
    text.append(block.data(), static_cast<std::size_t>(got));
  }
  return text;
}

Words words_of(absl::string_view text) {
  return absl::StrSplit(text, absl::ByAnyChar(" \t\n"), absl::SkipEmpty());
}

template <typename Number = std::uint32_t>
Number number_or_zero(absl::string_view word) {
  Number number = 0;
  return absl::SimpleAtoi(word, &number) ? number : 0;
}

// The words on one line of `status`. There is always one.
Words status_line(absl::string_view status, const std::string& key) {
  const std::size_t start = status.find('\n' + key);
  if (start == absl::string_view::npos) return {""};
  status.remove_prefix(start + 1 + key.size());
  const Words words = words_of(status.substr(0, status.find('\n')));
  return words.empty() ? Words{""} : words;
}

bool is_command_line_swapped(std::uint32_t pid, std::uint64_t start) {
  constexpr std::uint64_t kSwapped = std::uint64_t{1} << 62;
  const auto page = static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE));
  const Descriptor pagemap = open_in_proc(pid, "pagemap");
  // Before it reads, the kernel looks at the last argument's end, which may lie far away.
  std::array<std::uint64_t, 512> entries{};
  const auto offset = static_cast<off_t>(start / page * sizeof entries[0]);
  return ::pread(pagemap.get(), entries.data(), sizeof entries, offset) <= 0 ||
         std::ranges::any_of(entries, [](std::uint64_t entry) { return (entry & kSwapped) != 0; });
}

}  // namespace

bool shares_kernels_pids_and_clock() {
  // The first namespace of each kind has a fixed inode number; see linux/proc_ns.h.
  const auto is_first = [](const char* path, ino_t inode) {
    struct stat status {};
    return ::stat(path, &status) != 0 || status.st_ino == inode;
  };
  return is_first("/proc/self/ns/pid", 0xEFFFFFFC) && is_first("/proc/self/ns/time", 0xEFFFFFFA);
}

std::vector<std::uint32_t> list_processes() {
  std::vector<std::uint32_t> pids;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc", no_proc)) {
    if (const auto pid = number_or_zero(entry.path().filename().native())) pids.push_back(pid);
  }
  return pids;
}

std::optional<TaskStatus> read_status(std::uint32_t tid) {
  // The fields of `stat` are numbered as in proc(5), where the first after the name is 3.
  constexpr std::size_t kFirst = 3, kParent = 4, kFlags = 9, kStartTime = 22, kArgumentsStart = 48;
  constexpr std::uint32_t kKernelThread = 0x00200000;
  const std::string stat = read_in_proc(tid, fmt::format("task/{}/stat", tid));
  const std::string status = read_in_proc(tid, "status");
  const std::size_t name = stat.find('('), name_end = stat.rfind(')');
  if (name_end == std::string::npos || status.empty()) return std::nullopt;
  const Words fields = words_of(absl::string_view(stat).substr(name_end + 1));
  if (fields.size() <= kArgumentsStart - kFirst) return std::nullopt;
  const std::uint32_t namespace_pid = number_or_zero(status_line(status, "NStgid:").back());
  return TaskStatus{
      .comm = stat.substr(name + 1, name_end - name - 1),
      .parent_pid = number_or_zero(fields[kParent - kFirst]),
      .namespace_pid = namespace_pid != 0 ? namespace_pid : tid,
      .uid = number_or_zero(status_line(status, "Uid:").front()),
      .kernel = (number_or_zero(fields[kFlags - kFirst]) & kKernelThread) != 0,
      .has_swapped = number_or_zero<std::uint64_t>(status_line(status, "VmSwap:").front()) > 0,
      .start_time = number_or_zero<std::uint64_t>(fields[kStartTime - kFirst]),
      .arguments_start = number_or_zero<std::uint64_t>(fields[kArgumentsStart - kFirst])};
}

std::string read_exe(std::uint32_t pid) {
  std::error_code ended;
  return std::filesystem::read_symlink(fmt::format("/proc/{}/exe", pid), ended);
}

std::string read_command_line(std::uint32_t pid, const TaskStatus& status) {
  if (status.has_swapped && is_command_line_swapped(pid, status.arguments_start)) return {};
  return read_in_proc(pid, "cmdline", kMaxCommandLine);
}

std::vector<CodeMapping> read_code_mappings(std::uint32_t pid) {
  std::vector<CodeMapping> mappings;
  const std::vector<std::string> lines = absl::StrSplit(read_in_proc(pid, "maps"), '\n');
  for (const std::string& line : lines) {
    CodeMapping mapping;
    unsigned major = 0, minor = 0;
    int path_at = 0;
    // This matches only a line whose third permission is x.
    std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*c%*cx%*c %" SCNx64 " %x:%x %" SCNu64 " %n",
                &mapping.start, &mapping.end, &mapping.file_offset, &major, &minor, &mapping.inode,
                &path_at);
    if (path_at == 0) continue;
    mapping.device = makedev(major, minor);
    mapping.path = line.substr(static_cast<std::size_t>(path_at));
    mappings.push_back(std::move(mapping));
  }
  return mappings;
}

}  // namespace iopro
