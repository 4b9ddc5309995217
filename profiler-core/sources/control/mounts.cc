#include "profiler-core/sources/control/mounts.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <fstream>
#include <string>
#include <vector>

namespace iopro {

void visit_storage_mounts() {
  std::ifstream mounts("/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    // ID, parent, device, root, mount point, ..; see proc_pid_mountinfo(5).
    const std::vector<std::string> fields = absl::StrSplit(line, ' ');
    if (fields.size() < 5) continue;
    // Btrfs has no device's number, and is mostly mounted by its subvolumes.
    const bool is_btrfs = line.find(" - btrfs ") != std::string::npos;
    if (!is_btrfs && (fields[2].starts_with("0:") || fields[3] != "/")) continue;
    std::string folder;
    struct statx status {};
    if (absl::CUnescape(fields[4], &folder)) {
      ::statx(AT_FDCWD, folder.c_str(), AT_STATX_DONT_SYNC | AT_NO_AUTOMOUNT, 0, &status);
    }
  }
}

}  // namespace iopro
