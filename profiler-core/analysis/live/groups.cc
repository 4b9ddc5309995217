#include "profiler-core/analysis/live/groups.h"

#include <map>
#include <set>

#include "profiler-core/analysis/usage_by_path.h"

namespace iopro {
namespace {

using GroupKey = std::pair<std::string_view, std::int64_t>;

struct GroupSum {
  Figures figures;
  std::map<std::string_view, std::pair<Bytes, std::int64_t>> programs;  // disk bytes, calls
  std::set<std::uint32_t> pids;

  void add(const ThreadName& thread, const Figures& more) {
    figures += more;
    auto& [disk, calls] = programs[thread.program];
    disk += more.usage.disk();
    calls += more.usage.calls;
    if (thread.pid != 0) pids.insert(thread.pid);
  }
};
using GroupSums = std::map<GroupKey, GroupSum>;

GroupKey key_of(const ThreadName& thread, Grouping grouping) {
  switch (grouping) {
    case Grouping::thread:
      return {thread.thread, thread.tid};
    case Grouping::cgroup:
      return {thread.cgroup, 0};
    case Grouping::user:
      return {"", thread.uid};
    default:
      return {thread.program, 0};
  }
}

template <typename Visit>
void for_each_folder(const FileUse& use, Visit visit) {
  std::string_view folder = use.is_folder ? use.path : parent_of(use.path);
  for (; !folder.empty(); folder = parent_of(folder)) visit(folder);
}

bool is_within(const FileUse& use, const GroupName& group) {
  if (group.grouping == Grouping::file) return use.path == group.name;
  if (group.grouping != Grouping::folder)
    return key_of(use.by, group.grouping) == GroupKey(group.name, group.number);
  bool found = false;
  for_each_folder(use, [&](std::string_view folder) { found |= folder == group.name; });
  return found;
}

void drop_repeated_folders(GroupSums& folders) {
  std::vector<GroupKey> repeats;
  for (const auto& [key, sum] : folders) {
    const auto parent = folders.find({parent_of(key.first), 0});
    if (parent != folders.end() &&
        repeats_subfolder(parent->second.figures.usage, sum.figures.usage, RepeatsAt::all)) {
      repeats.push_back(parent->first);
    }
  }
  for (const GroupKey& key : repeats) folders.erase(key);
}

GroupSums add_up(const Tally& tally, Grouping grouping, const std::optional<GroupName>& within) {
  GroupSums sums;
  if (!within && grouping != Grouping::file && grouping != Grouping::folder) {
    for (const auto& [thread, figures] : tally.threads)
      sums[key_of(thread, grouping)].add(thread, figures);
    return sums;
  }
  for (const auto& entry : tally.files) {
    const FileUse& use = entry.first;
    if (within && !is_within(use, *within)) continue;
    const auto add = [&](GroupKey key) { sums[key].add(use.by, entry.second); };
    if (grouping == Grouping::folder) {
      for_each_folder(use, [&](std::string_view folder) { add({folder, 0}); });
    } else {
      add(grouping == Grouping::file ? GroupKey(use.path, 0) : key_of(use.by, grouping));
    }
  }
  if (grouping == Grouping::folder) drop_repeated_folders(sums);
  return sums;
}

}  // namespace

std::vector<Group> groups_of(const Tally& tally, Grouping grouping,
                             const std::optional<GroupName>& within) {
  std::vector<Group> groups;
  for (const auto& [key, sum] : add_up(tally, grouping, within)) {
    const auto main =
        std::ranges::max_element(sum.programs, {}, [](const auto& entry) { return entry.second; });
    groups.push_back({{grouping, std::string(key.first), key.second},
                      sum.figures,
                      std::string(main->first),
                      sum.pids.size(),
                      sum.pids.empty() ? 0 : *sum.pids.begin()});
  }
  return groups;
}

}  // namespace iopro
