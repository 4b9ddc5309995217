#include "profiler-core/filter/matcher.h"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <filesystem>

#include "profiler-core/error.h"

namespace iopro {
namespace {

constexpr std::size_t kCommLength = 15;  // the kernel cuts a name there
constexpr int kDeepestStack = 16;        // a damaged log may stack devices in a circle

bool glob(const std::string& pattern, std::string_view text, int flags = 0) {
  return pattern == text || fnmatch(pattern.c_str(), std::string(text).c_str(), flags) == 0;
}

bool comm_matches(const std::string& pattern, std::string_view comm) {
  return glob(pattern, comm) || (comm.size() == kCommLength && pattern.starts_with(comm));
}

// A pattern that does not start at the root may start at any folder.
bool path_matches(std::string pattern, std::string_view path) {
  if (path.empty()) return false;
  while (pattern.ends_with('/')) pattern.pop_back();
  if (pattern.starts_with("./")) pattern.erase(0, 2);
  if (!pattern.empty() && !pattern.starts_with('/') && !glob(pattern, path)) {
    return path.ends_with('/' + pattern) || glob("*/" + pattern, path, FNM_LEADING_DIR);
  }
  return path.starts_with(pattern + '/') || glob(pattern, path, FNM_LEADING_DIR);
}

bool device_matches(const std::string& wanted, const Device& device) {
  const std::filesystem::path path(wanted);
  std::error_code absent;
  return path.filename() == device.name ||
         wanted == fmt::format("{}:{}", device.major, device.minor) ||
         (path.is_absolute() && !device.name.empty() &&
          std::filesystem::canonical(path, absent).filename() == device.name);
}

template <typename Entry, typename Test>
bool unset_or_any(const std::vector<Entry>& list, Test test) {
  return list.empty() || std::ranges::any_of(list, test);
}

}  // namespace

template <typename Id, typename Test>
bool Matcher::remember(std::vector<Answer>& answers, Id id, Test test) {
  if (raw(id) >= answers.size()) answers.resize(std::size_t{raw(id)} + 1);
  Answer& answer = answers[raw(id)];
  if (answer == Answer::unasked) answer = test() ? Answer::yes : Answer::no;
  return answer == Answer::yes;
}

void Matcher::forget(const IdsInUse& ids) {
  for (std::uint32_t id = 0; id < actors_.size(); ++id) {
    if (!ids.has(ActorId{id})) actors_[id] = Answer::unasked;
  }
  for (std::uint32_t id = 0; id < paths_.size(); ++id) {
    if (!ids.has(PathId{id})) paths_[id] = Answer::unasked;
  }
}

bool Matcher::time(Nanos start, Nanos end) const {
  const Nanos origin = catalog_.info.start;
  return (filter_.to == kNone || start - origin <= filter_.to) &&
         (filter_.from == kNone || end == kNone || end - origin >= filter_.from);
}

bool Matcher::actor(ActorId id) {
  return remember(actors_, id, [&] {
    const Actor& who = catalog_.actors[id];
    const auto& texts = catalog_.texts;
    // A thread with a name of its own still belongs to its program.
    const TextId program = who.tid == who.pid ? who.comm : catalog_.processes[who.process].comm;
    const auto has_pid = [&](std::uint32_t pid) {
      return catalog_.is_thread(id) && pid == who.pid;
    };
    const auto has_comm = [&](const std::string& comm) {
      return comm_matches(comm, texts[who.comm]) || comm_matches(comm, texts[program]);
    };
    const auto in_cgroup = [&](const std::string& cgroup) {
      return path_matches(cgroup, texts[who.cgroup]);
    };
    const auto has_tid = [&](std::uint32_t tid) {
      return catalog_.is_thread(id) && tid == who.tid;
    };
    const auto has_uid = [&](std::uint32_t uid) { return uid == who.uid; };
    return unset_or_any(filter_.pids, has_pid) && unset_or_any(filter_.comms, has_comm) &&
           unset_or_any(filter_.cgroups, in_cgroup) && unset_or_any(filter_.tids, has_tid) &&
           unset_or_any(filter_.uids, has_uid) &&
           (filter_.trees.empty() || filter_.tree_members.contains(who.process));
  });
}

bool Matcher::call_type(TextId id) {
  return remember(call_types_, id, [&] {
    return unset_or_any(filter_.types, [&](const std::string& pattern) {
      return glob(pattern, catalog_.texts[id], FNM_CASEFOLD);
    });
  });
}

bool Matcher::path(PathId id) {
  return remember(paths_, id, [&] {
    return unset_or_any(filter_.paths, [&](const std::string& pattern) {
      return path_matches(pattern, catalog_.paths[id]);
    });
  });
}

bool Matcher::device(DeviceId id) {
  return remember(devices_, id, [&] {
    return unset_or_any(filter_.devices, [&](const std::string& wanted) {
      return id != DeviceId::none && device_matches(wanted, catalog_.devices[id]);
    });
  });
}

bool Matcher::reaches(DeviceId id, int depth) {
  if (device(id)) return true;
  if (id == DeviceId::none || depth > kDeepestStack) return false;
  const Device& entry = catalog_.devices[id];
  return (entry.disk != id && reaches(entry.disk, depth + 1)) ||
         std::ranges::any_of(entry.lower,
                             [&](DeviceId lower) { return reaches(lower, depth + 1); });
}

void Matcher::check_devices() const {
  for (const std::string& wanted : filter_.devices) {
    std::vector<std::string> known;
    bool found = false;
    for (DeviceId id{}; raw(id) < catalog_.devices.count();) {
      const Device& entry = catalog_.devices[next(id)];
      found = found || device_matches(wanted, entry);
      known.push_back(fmt::format("{} ({}:{})", entry.name, entry.major, entry.minor));
    }
    if (known.empty()) known.emplace_back("none");
    if (!found)
      throw Error("no device '{}' in this trace; it has {}", wanted, fmt::join(known, ", "));
  }
}

}  // namespace iopro
