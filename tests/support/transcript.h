// Shows whether the linker has forgotten something that it still needed.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace iopro::test {

// Links a log twice, once with a sweep after every event. Returns a line for each row that only one
// of the two gave, with names in place of the catalog's IDs.
//
// Few logs give a sweep much to end. So the log's threads, cgroups and files are given new names
// all the time, and with a `seed` other than 0 its inodes are evicted at random.
std::vector<std::string> changed_by_forgetting(const std::filesystem::path& log,
                                               std::uint32_t seed = 0);

}  // namespace iopro::test
