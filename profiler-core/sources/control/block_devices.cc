#include "profiler-core/sources/control/block_devices.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "profiler-core/error.h"

namespace iopro {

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
  }
  throw Error("\"{}\" is not a block device, nor a folder on one; lsblk lists them", given);
}

}  // namespace iopro
