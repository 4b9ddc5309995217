#include "profiler-core/link/objects/renames.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace iopro::link {
namespace {

// Keeps the work for each file bounded. Past it, a file keeps the path that it was used by.
constexpr int kMostFolderMoves = 256;

}  // namespace

void Renames::seen_anew(Target target) {
  PathId& latest = context_.catalog.files[target.file].path;
  if (latest != PathId::none) names_.try_emplace({target.file, latest}, 0);
  if (latest != PathId::none || folders_moved_ > 0) names_.try_emplace(target, folders_moved_);
  latest = target.path;
}

Renames::Since Renames::since(Target name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? 0 : found->second;
}

void Renames::move(Target from, PathId to, Since since) {
  Catalog& catalog = context_.catalog;
  const Target name{from.file, to};
  seen(from);
  catalog.files[from.file].path = to;
  if (since > 0) names_[name] = since;
  moves_.erase(name);
  if (from.path != to) moves_[from] = to;
  if (const TextId root = catalog.mount_root(from); root != TextId::none) {
    catalog.mount_roots[name] = root;
  }
}

void Renames::rename_beneath(Target from, PathId to) {
  const auto found = beneath_.find(from.file);
  if (found == beneath_.end()) return;
  Strings<PathId>& paths = context_.catalog.paths;
  const std::string_view old_path = paths[from.path];
  const std::string_view new_path = paths[to];
  const auto alike = std::ranges::mismatch(old_path, new_path).in1 - old_path.begin();
  const std::size_t shared_folder = old_path.substr(0, alike).rfind('/') + 1;
  std::string_view lower = paths[found->second.path];
  if (!lower.ends_with(old_path.substr(shared_folder))) return;
  lower.remove_suffix(old_path.size() - shared_folder);
  const PathId moved = paths.intern(fmt::format("{}{}", lower, new_path.substr(shared_folder)));
  move(found->second, moved, folders_moved_);
  found->second.path = moved;
}

bool Renames::note_rename(Target from, PathId to, Since order) {
  if (from.file == FileId::none || from.path == PathId::none || to == PathId::none) return false;
  const Catalog& catalog = context_.catalog;
  const File& file = catalog.files[from.file];
  const bool is_folder = S_ISDIR(file.mode);
  if (is_folder) {
    folder_moves_[{file.device, catalog.mount_root(from), catalog.paths[from.path]}].push_back(
        {order, to});
  }
  move(from, to, is_folder ? order + 1 : order);
  rename_beneath(from, to);
  if (const auto link = links_.find(from.file); link != links_.end() && link->second == from.path) {
    link->second = to;
  }
  return is_folder;
}

void Renames::renamed(Target from, PathId to) {
  if (note_rename(from, to, folders_moved_)) ++folders_moved_;
}

// Both moves have one place in the order, so that neither undoes the other.
void Renames::exchanged(Target one, Target other) {
  const bool first_is_folder = note_rename(one, other.path, folders_moved_);
  if (note_rename(other, one.path, folders_moved_) || first_is_folder) ++folders_moved_;
}

void Renames::linked(Target from, PathId to) {
  if (from.file == FileId::none || to == PathId::none) return;
  const Catalog& catalog = context_.catalog;
  // The kernel calls a file that was opened with O_TMPFILE by its number.
  if (catalog.paths[from.path].ends_with(fmt::format("/#{}", catalog.files[from.file].inode))) {
    return move(from, to, folders_moved_);
  }
  links_[from.file] = to;
  names_[{from.file, to}] = folders_moved_;
}

void Renames::unlinked(Target name) {
  const auto link = links_.extract(name.file);
  if (link.empty()) return;
  if (link.mapped() != name.path) move(name, link.mapped(), since({name.file, link.mapped()}));
}

bool Renames::follow_folder(Target& name, TextId mount_root, Since& since) {
  Catalog& catalog = context_.catalog;
  const std::string_view path = catalog.paths[name.path];
  const FolderMove* first = nullptr;
  std::string_view inside;
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string_view::npos;) {
    const auto moves =
        folder_moves_.find({catalog.files[name.file].device, mount_root, path.substr(0, slash)});
    if (moves == folder_moves_.end()) continue;
    const auto move = std::ranges::lower_bound(moves->second, since, {}, &FolderMove::order);
    if (move == moves->second.end() || (first != nullptr && first->order < move->order)) continue;
    first = &*move;
    inside = path.substr(slash);
  }
  if (first == nullptr) return false;
  since = first->order + 1;
  name.path = catalog.paths.intern(fmt::format("{}{}", catalog.paths[first->to], inside));
  return true;
}

// Makes each move lead to the end of its chain, which is walked only twice.
void Renames::shorten_chains() {
  for (auto& [name, to] : moves_) {
    const auto step = [&, file = name.file](PathId path) { return moves_.find({file, path}); };
    PathId last = to;
    for (auto at = step(last); at != moves_.end(); at = step(last)) last = at->second;
    for (PathId* link = &to; *link != last;) {
      const auto next = step(std::exchange(*link, last));
      link = &next->second;
    }
  }
}

PathId Renames::through_folders(const Target start) {
  const TextId mount_root = context_.catalog.mount_root(start);
  Target name = start;
  Since from = since(start);
  for (int folders = 0; folders <= kMostFolderMoves; ++folders) {
    if (const auto move = moves_.find(name); move != moves_.end()) {
      name.path = move->second;
      from = since(name);
    }
    if (!follow_folder(name, mount_root, from)) return name.path;
  }
  return start.path;
}

void Renames::finish() {
  Catalog& catalog = context_.catalog;
  shorten_chains();
  if (folders_moved_ == 0) {
    catalog.final_paths = std::move(moves_);
  } else {
    std::vector<Target> names;
    for (const auto& [name, since] : names_) names.push_back(name);
    for (const auto& [name, to] : moves_) names.push_back(name);
    for (FileId id{}; raw(id) < catalog.files.count();) {
      next(id);
      names.push_back({id, catalog.files[id].path});
    }
    // In a fixed order, as each pass must give new paths the same IDs.
    std::ranges::sort(names, {}, [](Target name) { return std::pair(name.file, name.path); });
    for (const Target name : names) {
      if (const PathId path = through_folders(name); path != name.path)
        catalog.final_paths[name] = path;
    }
  }
  for (const auto& [name, path] : catalog.final_paths) {
    if (File& file = catalog.files[name.file]; file.path == name.path) file.path = path;
  }
}

}  // namespace iopro::link
