// Finds the block device that a user means.
#pragma once

#include <filesystem>
#include <string>

namespace iopro {

// The kernel's name for a device that is given by its name, by any path to it, or by a folder on
// it. `root` is the folder that holds sys/ and dev/.
std::string block_device_name(const std::string& given, const std::filesystem::path& root = "/");

}  // namespace iopro
