#include "profiler-core/sources/stacks/jit_code.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cinttypes>
#include <cstdio>

#include "profiler-core/sources/processes/proc_files.h"

namespace iopro {

JitCode::JitCode(std::uint32_t pid) : CodeObject("[anon]") {
  const std::optional<TaskStatus> status = read_status(pid);
  if (status) {
    owner_ = status->uid;
    paths_.push_back(fmt::format("/proc/{}/root/tmp/perf-{}.map", pid, status->namespace_pid));
  }
  // This one can still be read after the process has ended.
  if (!status || status->namespace_pid == pid)
    paths_.push_back(fmt::format("/tmp/perf-{}.map", pid));
}

// The map is read now too, as that of a container may be gone by the time names are looked up.
UnwindRule JitCode::rule_at(std::uint64_t /*address*/) {
  const std::scoped_lock lock(mutex_);
  read_new_lines();
  return UnwindRule::by_frame_pointer();
}

std::vector<SourceFrame> JitCode::frames_at(std::uint64_t address) {
  const std::scoped_lock lock(mutex_);
  if (find(address) == nullptr) read_new_lines();
  const Function* function = find(address);
  return {{function == nullptr ? "" : function->name}};
}

const JitCode::Function* JitCode::find(std::uint64_t address) const {
  auto entry = functions_.upper_bound(address);
  if (entry == functions_.begin()) return nullptr;
  --entry;
  return address - entry->first < entry->second.size ? &entry->second : nullptr;
}

void JitCode::read_new_lines() {
  constexpr Bytes kLargestMap = Bytes{256} << 20;
  Descriptor file;
  for (const std::string& path : paths_) {
    if (!file) file = open_regular_file(path, O_NOFOLLOW);
  }
  // Anyone can write to /tmp.
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0 ||
      (status.st_uid != 0 && status.st_uid != owner_.value_or(status.st_uid))) {
    return;
  }
  std::string text(
      static_cast<std::size_t>(std::max<Bytes>(std::min(status.st_size, kLargestMap) - read_, 0)),
      '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(::pread(file.get(), text.data(), text.size(), read_), 0)));
  for (std::size_t at = 0, end = 0; (end = text.find('\n', at)) != std::string::npos;
       at = end + 1) {
    const std::string line = text.substr(at, end - at);
    read_ += std::ssize(line) + 1;
    std::uint64_t start = 0, size = 0;
    int name_at = 0;
    std::sscanf(line.c_str(), "%" SCNx64 " %" SCNx64 " %n", &start, &size, &name_at);
    if (name_at == 0 || size == 0 || start + size < start) continue;
    // Newer code takes the place of older.
    functions_.erase(functions_.lower_bound(start), functions_.lower_bound(start + size));
    functions_[start] = {size, line.c_str() + name_at};
  }
}

}  // namespace iopro
