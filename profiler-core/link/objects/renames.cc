#include "profiler-core/link/objects/renames.h"

#include <fmt/core.h>
#include <sys/stat.h>

namespace iopro::link {
namespace {

// Bounds the work for each file. After more moves, a file keeps the path that it was used by.
constexpr int kMaxFolderMoves = 256;

}  // namespace

void Renames::seen_by_new_path(Target target) {
  PathId& latest = context_.catalog.files[target.file].path;
  if (latest != PathId::none) names_.try_emplace({target.file, latest}, 0);
  if (latest != PathId::none || epoch_ > 0) names_.try_emplace(target, epoch_);
  latest = target.path;
}

Renames::Epoch Renames::epoch_of(Target name) const {
  const auto found = names_.find(name);
  return found == names_.end() ? 0 : found->second;
}

void Renames::move(Target from, PathId to, Epoch epoch) {
  Catalog& catalog = context_.catalog;
  const Target name{from.file, to};
  seen(from);
  catalog.files[from.file].path = to;
  if (epoch > 0) names_[name] = epoch;
  moves_.erase(name);
  if (from.path != to) moves_[from] = to;
  if (const TextId root = catalog.mount_root(from); root != TextId::none) {
    catalog.mount_roots[name] = root;
  }
}

// The log shows overlayfs's own rename of the lower file, but without the new name. The file has
// the same place in the upper layer's tree as in the overlay's, so the tail of the path that the
// rename changes is replaced in the lower path too.
void Renames::rename_lower_file(Target from, PathId to) {
  const auto found = lower_files_.find(from.file);
  if (found == lower_files_.end()) return;
  Strings<PathId>& paths = context_.catalog.paths;
  const std::string_view old_path = paths[from.path];
  const std::string_view new_path = paths[to];
  const auto alike = std::ranges::mismatch(old_path, new_path).in1 - old_path.begin();
  const std::size_t shared_folder = old_path.substr(0, alike).rfind('/') + 1;
  std::string_view lower = paths[found->second.path];
  if (!lower.ends_with(old_path.substr(shared_folder))) return;
  lower.remove_suffix(old_path.size() - shared_folder);
  const PathId moved = paths.intern(fmt::format("{}{}", lower, new_path.substr(shared_folder)));
  move(found->second, moved, epoch_);
  found->second.path = moved;
}

bool Renames::note_rename(Target from, PathId to, Epoch epoch) {
  if (from.file == FileId::none || from.path == PathId::none || to == PathId::none) return false;
  const Catalog& catalog = context_.catalog;
  const File& file = catalog.files[from.file];
  const bool is_folder = S_ISDIR(file.mode);
  if (is_folder) {
    folder_moves_[{file.device, catalog.mount_root(from), catalog.paths[from.path]}].push_back(
        {epoch, to});
  }
  move(from, to, is_folder ? epoch + 1 : epoch);
  rename_lower_file(from, to);
  if (const auto link = links_.find(from.file); link != links_.end() && link->second == from.path) {
    link->second = to;
  }
  return is_folder;
}

void Renames::renamed(Target from, PathId to) {
  if (note_rename(from, to, epoch_)) ++epoch_;
}

// Both moves belong to one epoch, so that neither undoes the other.
void Renames::exchanged(Target one, Target other) {
  const bool first_is_folder = note_rename(one, other.path, epoch_);
  if (note_rename(other, one.path, epoch_) || first_is_folder) ++epoch_;
}

void Renames::linked(Target from, PathId to) {
  if (from.file == FileId::none || to == PathId::none) return;
  const Catalog& catalog = context_.catalog;
  // The kernel names a file that was opened with O_TMPFILE after its inode number.
  if (catalog.paths[from.path].ends_with(fmt::format("/#{}", catalog.files[from.file].inode))) {
    return move(from, to, epoch_);
  }
  links_[from.file] = to;
  names_[{from.file, to}] = epoch_;
}

void Renames::unlinked(Target name) {
  const auto link = links_.extract(name.file);
  if (link.empty()) return;
  if (link.mapped() != name.path) move(name, link.mapped(), epoch_of({name.file, link.mapped()}));
}

bool Renames::follow_folder(Target& name, TextId mount_root, Epoch& epoch) {
  Catalog& catalog = context_.catalog;
  const std::string_view path = catalog.paths[name.path];
  const FolderMove* first = nullptr;
  std::string_view inside;
  for (std::size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string_view::npos;) {
    const auto moves =
        folder_moves_.find({catalog.files[name.file].device, mount_root, path.substr(0, slash)});
    if (moves == folder_moves_.end()) continue;
    const auto move = std::ranges::lower_bound(moves->second, epoch, {}, &FolderMove::epoch);
    if (move == moves->second.end() || (first != nullptr && first->epoch < move->epoch)) continue;
    first = &*move;
    inside = path.substr(slash);
  }
  if (first == nullptr) return false;
  epoch = first->epoch + 1;
  name.path = catalog.paths.intern(fmt::format("{}{}", catalog.paths[first->to], inside));
  return true;
}

// Makes each move lead straight to the end of its chain, so that a chain is walked only twice.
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

PathId Renames::final_path(const Target start) {
  const TextId mount_root = context_.catalog.mount_root(start);
  Target name = start;
  Epoch from = epoch_of(start);
  for (int folders = 0; folders <= kMaxFolderMoves; ++folders) {
    if (const auto move = moves_.find(name); move != moves_.end()) {
      name.path = move->second;
      from = epoch_of(name);
    }
    if (!follow_folder(name, mount_root, from)) return name.path;
  }
  return start.path;
}

void Renames::keep(IdsInUse& ids) const {
  for (const auto& [upper, lower] : lower_files_) {
    if (ids.has(upper)) ids.keep(lower);
  }
  for (const auto& [file, path] : links_) {
    if (ids.has(file)) ids.keep(path);
  }
}

void Renames::forget_unused(const IdsInUse& ids) {
  absl::erase_if(lower_files_, [&](const auto& entry) {
    return !ids.has(entry.first) || !ids.has(entry.second);
  });
  absl::erase_if(links_, [&](const auto& entry) {
    return !ids.has(Target{entry.first, entry.second});
  });
  names_.clear();
  moves_.clear();
  folder_moves_.clear();
  epoch_ = 0;
}

void Renames::finish() {
  if (context_.forgets) return;
  Catalog& catalog = context_.catalog;
  shorten_chains();
  if (epoch_ == 0) {
    catalog.final_paths = std::move(moves_);
  } else {
    std::vector<Target> names;
    for (const auto& [name, epoch] : names_) names.push_back(name);
    for (const auto& [name, to] : moves_) names.push_back(name);
    for (FileId id{}; raw(id) < catalog.files.count();) {
      next(id);
      names.push_back({id, catalog.files[id].path});
    }
    // The order must be fixed, so that every pass gives new paths the same IDs.
    std::ranges::sort(names, {}, [](Target name) { return std::pair(name.file, name.path); });
    for (const Target name : names) {
      if (const PathId path = final_path(name); path != name.path) catalog.final_paths[name] = path;
    }
  }
  for (const auto& [name, path] : catalog.final_paths) {
    if (File& file = catalog.files[name.file]; file.path == name.path) file.path = path;
  }
}

}  // namespace iopro::link
