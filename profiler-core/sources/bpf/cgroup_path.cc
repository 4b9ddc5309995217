#include "profiler-core/sources/bpf/cgroup_path.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <filesystem>

#include "profiler-core/io/descriptor.h"

namespace iopro::bpf {

// A cgroup's ID is also the file handle of its folder.
std::string cgroup_path(std::uint64_t id) {
  constexpr std::string_view kMount = "/sys/fs/cgroup";
  constexpr std::uint64_t kRootId = 1;
  if (id == kRootId) return "";
  // A struct file_handle of the type FILEID_KERNFS.
  struct {
    unsigned bytes = sizeof id;
    int type = 0xfe;
    std::uint64_t cgroup;
  } handle{.cgroup = id};
  const Descriptor mount(::open(kMount.data(), O_RDONLY | O_CLOEXEC));
  const Descriptor folder(::open_by_handle_at(mount.get(), reinterpret_cast<file_handle*>(&handle),
                                              O_PATH | O_CLOEXEC));
  std::error_code gone;
  const std::string path =
      std::filesystem::read_symlink(fmt::format("/proc/self/fd/{}", folder.get()), gone);
  return path.starts_with(kMount) ? path.substr(kMount.size()) : "";
}

}  // namespace iopro::bpf
