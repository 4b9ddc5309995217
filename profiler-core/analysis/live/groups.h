// Adds a Tally's figures up by program, thread, file, folder, cgroup or user.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profiler-core/analysis/live/tally.h"

namespace iopro {

enum class Grouping : std::uint8_t { program, thread, file, folder, cgroup, user };

// What tells one group from the others, in every interval.
struct GroupName {
  Grouping grouping{};
  std::string name;
  std::int64_t number = 0;  // a thread's TID, or a user's UID
  auto operator<=>(const GroupName&) const = default;
};

struct Group {
  GroupName name;
  Figures figures;
  std::string main_program;  // with the most disk bytes
  std::size_t processes = 0;
  std::uint32_t pid = 0;  // of one of them
};

// In order of their names. With `within`, only that group's part is counted. A folder includes all
// that is under it, and is left out where it would only repeat one subfolder.
std::vector<Group> groups_of(const Tally& tally, Grouping grouping,
                             const std::optional<GroupName>& within = {});

}  // namespace iopro
