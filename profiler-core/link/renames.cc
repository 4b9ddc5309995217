#include "profiler-core/link/renames.h"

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
  names_.try_emplace(from, 0);
  seen(name);
  names_[name] = since;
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

// Every name on the way gets the answer too, so that a long chain is walked only once.
void Renames::resolve(const Target start) {
  auto& final_paths = context_.catalog.final_paths;
  const TextId mount_root = context_.catalog.mount_root(start);
  Target name = start;
  Since from = since(start);
  chain_ = {start};
  for (int folders = 0; folders <= kMostFolderMoves && chain_.size() <= moves_.size() + 1;) {
    const auto known = name == chain_.back() ? final_paths.find(name) : final_paths.end();
    const auto move = moves_.find(name);
    if (known != final_paths.end()) {
      name.path = known->second;
    } else if (move != moves_.end()) {
      name.path = move->second;
      from = since(name);
      chain_.push_back(name);
      continue;
    } else if (follow_folder(name, mount_root, from)) {
      ++folders;
      continue;
    }
    for (const Target earlier : chain_) {
      if (earlier != name) final_paths[earlier] = name.path;
    }
    return;
  }
}

void Renames::finish() {
  if (moves_.empty()) return;
  Catalog& catalog = context_.catalog;
  // In a fixed order, as each pass must give new paths the same IDs.
  std::vector<Target> names;
  for (const auto& [name, since] : names_) names.push_back(name);
  for (FileId id{}; folders_moved_ > 0 && raw(id) < catalog.files.count();) {
    next(id);
    names.push_back({id, catalog.files[id].path});
  }
  std::ranges::sort(names, {}, [](Target name) { return std::pair(name.file, name.path); });
  for (const Target name : names) resolve(name);
  for (FileId id{}; raw(id) < catalog.files.count();) {
    File& file = catalog.files[next(id)];
    file.path = catalog.final_path({id, file.path});
  }
}

}  // namespace iopro::link
