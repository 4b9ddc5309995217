#include "profiler-core/link/objects/paths.h"

#include <ranges>

namespace iopro::link {
namespace {

// Twice as many components as PATH_MAX allows. The limit also ends a loop in a damaged log.
constexpr int kMaxSteps = 4096;
constexpr std::size_t kLongestName = 1024;

}  // namespace

void Paths::invalidate() {
  ++version_;
  views_.clear();
  last_view_.number = 0;
}

void Paths::announce_name(const Event& event) {
  const auto announced = event.as<iopro_name>();
  const NameKey parent{announced.parent};
  const std::string_view text = event.tail<iopro_name>().substr(0, kLongestName);
  const auto [at, fresh] = names_.try_emplace(NameKey{announced.id});
  Name& name = at->second;
  name.is_stale = false;
  if (!fresh) {
    if (name.parent == parent && name.text() == text) return;
    if (name.is_in_other_paths) invalidate();
    name.cached_path = PathId::none;
    ++version_;
  }
  name.parent = parent;
  name.size = text.size();
  name.bytes = std::make_unique_for_overwrite<char[]>(text.size());
  std::ranges::copy(text, name.bytes.get());
}

void Paths::announce_mount(const Event& event) {
  const auto mount = event.as<iopro_mount>();
  mounts_[MountKey{mount.id}] = {{MountKey{mount.parent}, NameKey{mount.mountpoint}},
                                 NameKey{mount.root}};
  invalidate();
}

void Paths::clear() {
  names_.clear();
  mounts_.clear();
  used_mounts_.clear();
  invalidate();
}

std::string_view Paths::join_components(bool absolute) {
  if (components_.empty()) return absolute ? "/" : ".";
  std::size_t size = 0;
  for (const std::string_view component : components_) size += 1 + component.size();
  if (text_.size() < size) text_.resize(size);
  char* end = text_.data();
  for (const std::string_view component : std::views::reverse(components_)) {
    if (absolute || end != text_.data()) *end++ = '/';
    end = std::ranges::copy(component, end).out;
  }
  return end == text_.data() ? "." : std::string_view(text_.data(), end);
}

// Returns none for the root of the file system.
TextId Paths::path_within_file_system(NameKey name) {
  components_.clear();
  for (auto at = names_.find(name); at != names_.end() && components_.size() < kMaxSteps;
       at = names_.find(at->second.parent)) {
    if (at->second.parent == NameKey::none) {
      return components_.empty() ? TextId::none
                                 : context_.catalog.texts.intern(join_components(true));
    }
    components_.push_back(at->second.text());
    at->second.is_in_other_paths = true;
  }
  return TextId::none;
}

PathId Paths::build(MountedName place, MountedName root) {
  components_.clear();
  const Mount* mount = nullptr;
  Strings<PathId>& paths = context_.catalog.paths;
  for (int step = 0; step < kMaxSteps; ++step) {
    if (place.mount == MountKey::none) {
      if (const auto used = used_mounts_.find(place.name); used != used_mounts_.end()) {
        place.mount = used->second.mount;
        root = used->second.root;
      }
    }
    if (place.mount != MountKey::none) {
      if (place == root) return paths.intern(join_components(true));
      if (mount == nullptr) {
        const auto found = mounts_.find(place.mount);
        if (found == mounts_.end()) break;
        mount = &found->second;
        used_mounts_.try_emplace(mount->root, Viewpoint{place.mount, root});
      }
      if (place.name == mount->root) {
        const MountKey parent = mount->mountpoint.mount;
        if (parent == MountKey::none || parent == place.mount)
          return paths.intern(join_components(true));
        place = mount->mountpoint;
        mount = nullptr;
        continue;
      }
    }
    const auto name = names_.find(place.name);
    if (name == names_.end()) break;
    name->second.is_in_other_paths |= step > 0;
    if (name->second.parent == NameKey::none) return paths.intern(join_components(false));
    components_.push_back(name->second.text());
    place.name = name->second.parent;
  }
  ++context_.counters.unresolved_paths;
  return PathId::none;
}

void Paths::use_mount_of(NameKey name) {
  for (int step = 0; step < kMaxSteps && names_.contains(name); ++step) {
    MountKey first{};
    for (const auto& [key, mount] : mounts_) {
      if (mount.root == name && (first == MountKey::none || key < first)) first = key;
    }
    if (first != MountKey::none) used_mounts_.try_emplace(name, Viewpoint{first});
    name = names_.at(name).parent;
  }
}

void Paths::select_view(Viewpoint viewpoint) {
  const auto [mount_key, root] = viewpoint;
  View& view = views_[{mount_key, root.mount, root.name}];
  if (view.number == 0) {
    view.number = ++view_count_;
    if (const auto mount = mounts_.find(mount_key); mount != mounts_.end()) {
      view.top = mount->second.root;
      view.mount_root =
          path_within_file_system(root.mount == mount_key ? root.name : mount->second.root);
      if (root.mount != mount_key && !mount->second.in_catalog) {
        mount->second.in_catalog = build({mount_key, mount->second.root}, root);
        context_.catalog.mount_points.push_back(*mount->second.in_catalog);
      }
    }
  }
  last_viewpoint_ = viewpoint;
  last_view_ = view;
}

// The same as build(), for a place in the last view.
PathId Paths::build_in_view(MountedName place, const Name& name) {
  Strings<PathId>& paths = context_.catalog.paths;
  const MountedName root = last_viewpoint_.root;
  const bool is_in_folder = name.parent != NameKey::none && name.size > 0 && place != root &&
                            place.name != last_view_.top;
  Folder& folder = last_folder_;
  if (is_in_folder && folder.name == name.parent && folder.view == last_view_.number) {
    const std::size_t size = folder.path.size();
    const PathId path = paths.intern(folder.path.append(name.text()));
    folder.path.resize(size);
    return path;
  }
  const PathId path = build(place, root);
  if (is_in_folder && path != PathId::none) {
    folder.name = name.parent;
    folder.view = last_view_.number;
    folder.path = paths[path].substr(0, paths[path].size() - name.size);
  }
  return path;
}

PathId Paths::resolve(MountedName place, MountedName root) {
  const auto found = names_.find(place.name);
  if (found == names_.end() || place.mount == MountKey::none) return build(place, root);
  const Viewpoint viewpoint{place.mount, root};
  if (last_view_.number == 0 || last_viewpoint_ != viewpoint) select_view(viewpoint);
  Name& name = found->second;
  if (name.cached_view != last_view_.number || name.cached_path == PathId::none) {
    name.cached_path = build_in_view(place, name);
    name.cached_view = last_view_.number;
  }
  return name.cached_path;
}

void Paths::mark_stale() {
  for (auto& [key, name] : names_) name.is_stale = true;
  for (auto& [key, mount] : mounts_) mount.is_stale = true;
}

void Paths::renew_with_ancestors(NameKey name) {
  auto at = names_.find(name);
  for (int step = 0; at != names_.end() && step < kMaxSteps; ++step) {
    at->second.is_stale = false;
    at = names_.find(at->second.parent);
  }
}

void Paths::forget_stale() {
  // Writeback names no mount, and finds its way through those that calls have used. So they stay.
  for (const auto& [top, viewpoint] : used_mounts_) {
    auto at = mounts_.find(viewpoint.mount);
    for (int step = 0; at != mounts_.end() && step < kMaxSteps; ++step) {
      at->second.is_stale = false;
      const MountKey parent = at->second.mountpoint.mount;
      at = parent == at->first ? mounts_.end() : mounts_.find(parent);
    }
  }
  absl::erase_if(mounts_, [](const auto& entry) { return entry.second.is_stale; });
  for (const auto& [key, mount] : mounts_) {
    renew_with_ancestors(mount.root);
    renew_with_ancestors(mount.mountpoint.name);
  }
  absl::erase_if(names_, [](const auto& entry) { return entry.second.is_stale; });
  // A folder that was dropped could be renamed unnoticed.
  invalidate();
}

void Paths::forget_dead_mounts() {
  absl::erase_if(mounts_, [&](const auto& entry) { return !names_.contains(entry.second.root); });
  absl::erase_if(used_mounts_, [&](const auto& entry) { return !names_.contains(entry.first); });
  std::vector<PathId>& points = context_.catalog.mount_points;
  points.clear();
  for (const auto& [key, mount] : mounts_) {
    if (mount.in_catalog) points.push_back(*mount.in_catalog);
  }
  std::ranges::sort(points);
  points.erase(std::ranges::unique(points).begin(), points.end());
}

void Paths::keep(IdsInUse& ids) const {
  for (const auto& [viewpoint, view] : views_) ids.keep(view.mount_root);
  ids.keep(last_view_.mount_root);
}

void Paths::forget_unused(const IdsInUse& ids) {
  for (auto& [key, name] : names_) {
    if (!ids.has(name.cached_path)) name.cached_path = PathId::none;
  }
}

}  // namespace iopro::link
