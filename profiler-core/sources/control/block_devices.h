// Finds the block device that a user means.
#pragma once

#include <filesystem>
#include <string>

namespace iopro {

// The kernel's name for a device that is given by its name, by any path to it, or by a folder on
// it. For a folder on Btrfs, that is any one member. `root` is the folder that holds sys/ and dev/.
std::string block_device_name(const std::string& given, const std::filesystem::path& root = "/");

// The folder in sysfs that lists the members of the Btrfs which holds `file`, or else nothing.
std::filesystem::path btrfs_members_folder(const std::filesystem::path& file,
                                           const std::filesystem::path& root = "/");

}  // namespace iopro
