#include "profiler-core/sources/control/block_devices.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/btrfs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "profiler-core/error.h"
#include "profiler-core/io/descriptor.h"

namespace iopro {

std::filesystem::path btrfs_members_folder(const std::filesystem::path& file,
                                           const std::filesystem::path& root) {
  struct statfs system {};
  if (::statfs(file.c_str(), &system) != 0 || system.f_type != BTRFS_SUPER_MAGIC) return {};
  const Descriptor opened(::open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  btrfs_ioctl_fs_info_args info{};
  if (!opened || ::ioctl(opened.get(), BTRFS_IOC_FS_INFO, &info) != 0) return {};
  std::string uuid = fmt::format("{:02x}", fmt::join(info.fsid, ""));
  for (const int dash : {8, 13, 18, 23}) uuid.insert(uuid.begin() + dash, '-');
  return root / "sys/fs/btrfs" / uuid / "devices";
}

std::string block_device_name(const std::string& given, const std::filesystem::path& root) {
  namespace fs = std::filesystem;
  const bool is_path = given.find('/') != std::string::npos || given.starts_with('.');
  if (!is_path && !given.empty() && fs::exists(root / "sys/class/block" / given)) return given;
  if (const fs::path link = root / "sys/dev/block" / given; !is_path && fs::is_symlink(link)) {
    return fs::canonical(link).filename();
  }
  const fs::path path = is_path ? fs::path(given) : root / "dev/mapper" / given;
  struct stat status {};
  if (!given.empty() && ::stat(path.c_str(), &status) == 0) {
    const dev_t device = S_ISBLK(status.st_mode) ? status.st_rdev : status.st_dev;
    const fs::path link =
        root / "sys/dev/block" / fmt::format("{}:{}", major(device), minor(device));
    if (fs::exists(link)) return fs::canonical(link).filename();
    std::error_code absent;
    const fs::directory_iterator member(btrfs_members_folder(path, root), absent);
    if (member != fs::end(member)) return member->path().filename();
  }
  throw Error("\"{}\" is not a block device, nor a folder on one; lsblk lists them", given);
}

}  // namespace iopro
