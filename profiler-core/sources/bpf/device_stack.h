// What sysfs tells of block devices: which lies on which, and what drives them.
#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "profiler-core/sources/bpf/convert/options.h"

namespace iopro::bpf {

class DeviceStack {
 public:
  // `root` is the folder that holds sys/ and proc/.
  explicit DeviceStack(std::filesystem::path root = "/") : root_(std::move(root)) {}

  DiskFacts facts_of(const std::string& disk) const;
  // The kernel's names for what the user gave to -d. A Btrfs file system is recorded whole, so one
  // of its members brings in the others.
  std::vector<std::string> chosen_by(const std::vector<std::string>& given) const;
  // What -d covers for these names: them and their partitions, all that lies under them, and all
  // that lies over them, since the files that cause their I/O are there. The disk of each is
  // included too, with RAW_WHOLE_DISK added to its number.
  std::set<DeviceNumber> covered_by(const std::vector<std::string>& names) const;

 private:
  std::filesystem::path folder_of(const std::string& name) const;
  std::string disk_of(const std::string& name) const;
  DeviceNumber number_of(const std::string& name) const;
  DeviceDescription describe(const std::string& name) const;
  std::vector<std::string> lower_than(const std::string& disk) const;
  std::optional<iopro_driver> driver_of(const std::string& disk) const;
  bool lies_over(const std::string& name, const std::set<std::string>& chosen, int depth) const;

  std::filesystem::path root_;
};

}  // namespace iopro::bpf
