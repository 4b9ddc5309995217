#include "profiler-core/sources/bpf/device_stack.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/loop.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include <algorithm>
#include <fstream>

#include "profiler-core/io/descriptor.h"
#include "profiler-core/sources/control/block_devices.h"

namespace iopro::bpf {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMinorBits = 20;
constexpr int kDeepestStack = 8;

// Devices come and go, so none of these throws.
std::string line_in(const fs::path& file) {
  std::string line;
  std::getline(std::ifstream(file), line);
  return line;
}

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

fs::path resolved(const fs::path& path) {
  std::error_code ignored;
  return fs::canonical(path, ignored);
}

std::vector<std::string> names_in(const fs::path& folder) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator at(folder, error); !error && at != fs::end(at); at.increment(error)) {
    names.push_back(at->path().filename());
  }
  std::ranges::sort(names);
  return names;
}

}  // namespace

fs::path DeviceStack::folder_of(const std::string& name) const {
  std::string in_sysfs = name;
  std::ranges::replace(in_sysfs, '/', '!');
  return root_ / "sys/class/block" / in_sysfs;
}

std::string DeviceStack::disk_of(const std::string& name) const {
  const fs::path folder = folder_of(name);
  return is_there(folder / "partition") ? resolved(folder).parent_path().filename().string() : name;
}

DeviceNumber DeviceStack::number_of(const std::string& name) const {
  unsigned major_number = 0;
  unsigned minor_number = 0;
  char colon = 0;
  std::ifstream(folder_of(name) / "dev") >> major_number >> colon >> minor_number;
  return major_number << kMinorBits | minor_number;
}

DeviceDescription DeviceStack::describe(const std::string& name) const {
  const auto number_in = [&](const char* file) {
    return std::strtoull(line_in(folder_of(name) / file).c_str(), nullptr, 10);
  };
  const std::string disk = disk_of(name);
  return {number_of(name),
          number_of(disk),
          number_in("start"),
          number_in("size"),
          name,
          is_there(folder_of(disk) / "mq")};
}

std::vector<std::string> DeviceStack::lower_than(const std::string& disk) const {
  std::vector<std::string> lower = names_in(folder_of(disk) / "slaves");
  // Asking the loop device spares a lookup of its file, which may be slow or out of reach.
  if (is_there(folder_of(disk) / "loop")) {
    const Descriptor loop(
        ::open((root_ / "dev" / disk).c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
    if (loop_info64 status{}; loop && ::ioctl(loop.get(), LOOP_GET_STATUS64, &status) == 0) {
      const dev_t device = status.lo_rdevice != 0 ? status.lo_rdevice : status.lo_device;
      const fs::path folder =
          resolved(root_ / fmt::format("sys/dev/block/{}:{}", major(device), minor(device)));
      if (folder.empty()) {
        return names_in(
            btrfs_members_folder(line_in(folder_of(disk) / "loop/backing_file"), root_));
      }
      lower.push_back(folder.filename());
    }
  }
  return lower;
}

std::optional<iopro_driver> DeviceStack::driver_of(const std::string& disk) const {
  if (disk.starts_with("nvme")) return IOPRO_DRIVER_NVME;
  if (disk.starts_with("mmcblk")) return IOPRO_DRIVER_MMC;
  if (resolved(folder_of(disk) / "device/driver").filename() == "virtio_blk")
    return IOPRO_DRIVER_VIRTIO;
  // A null_blk disk can have any name.
  std::ifstream majors(root_ / "proc/devices");
  const std::string null_blk = fmt::format("{:3} nullb", number_of(disk) >> kMinorBits);
  for (std::string line; std::getline(majors, line);) {
    if (line == null_blk) return IOPRO_DRIVER_NULL;
  }
  return std::nullopt;
}

DiskFacts DeviceStack::facts_of(const std::string& disk) const {
  DiskFacts facts{.is_loop = disk.starts_with("loop"), .driver = driver_of(disk)};
  for (const std::string& name : lower_than(disk)) {
    if (const std::string its_disk = disk_of(name); its_disk != name)
      facts.lower.push_back(describe(its_disk));
    facts.lower.push_back(describe(name));
  }
  facts.stacked = !facts.lower.empty();
  return facts;
}

bool DeviceStack::lies_over(const std::string& name, const std::set<std::string>& chosen,
                            int depth) const {
  if (chosen.contains(name) || chosen.contains(disk_of(name))) return true;
  return depth > 0 && std::ranges::any_of(lower_than(disk_of(name)), [&](const std::string& lower) {
           return lies_over(lower, chosen, depth - 1);
         });
}

std::vector<std::string> DeviceStack::chosen_by(const std::vector<std::string>& given) const {
  std::vector<std::string> names;
  names.reserve(given.size());
  for (const std::string& each : given) names.push_back(block_device_name(each, root_));
  const std::set<std::string> named(names.begin(), names.end());
  const auto is_named = [&](const std::string& name) {
    return lies_over(name, named, kDeepestStack);
  };
  const fs::path pools = root_ / "sys/fs/btrfs";
  for (const std::string& pool : names_in(pools)) {
    const std::vector<std::string> members = names_in(pools / pool / "devices");
    if (std::ranges::any_of(members, is_named))
      std::ranges::remove_copy_if(members, std::back_inserter(names), is_named);
  }
  return names;
}

std::set<DeviceNumber> DeviceStack::covered_by(const std::vector<std::string>& names) const {
  const std::set<std::string> chosen(names.begin(), names.end());
  std::set<std::string> under = chosen;
  for (int depth = 0; depth < kDeepestStack; ++depth) {
    for (const std::string& name : std::set(under)) {
      std::ranges::copy(lower_than(disk_of(name)), std::inserter(under, under.end()));
    }
  }
  std::set<DeviceNumber> numbers;
  for (const std::string& name : names_in(root_ / "sys/class/block")) {
    if (under.contains(name) || under.contains(disk_of(name)) ||
        lies_over(name, chosen, kDeepestStack)) {
      numbers.insert(number_of(name));
      numbers.insert(number_of(disk_of(name)) | RAW_WHOLE_DISK);
    }
  }
  return numbers;
}

}  // namespace iopro::bpf
