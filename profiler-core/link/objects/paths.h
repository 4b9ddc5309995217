// Builds paths from the names (dentries) and mounts that the kernel announced, as d_path() would.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <optional>
#include <string>
#include <vector>

#include "profiler-core/link/base/context.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::link {

// A place in the tree of mounts, like the kernel's struct path.
struct MountedName {
  MountKey mount{};
  NameKey name{};
  bool operator==(const MountedName&) const = default;
};

class Paths {
 public:
  explicit Paths(Context& context) : context_(context) {}

  void announce_name(const Event& event);
  void announce_mount(const Event& event);
  bool has_name(NameKey name) const { return names_.contains(name); }
  void forget_name(NameKey name) {
    names_.erase(name);
    if (name == last_folder_.name) last_folder_.view = 0;
  }
  void clear();
  // See renewal.h.
  void mark_stale();
  void forget_stale();
  // No event tells of a mount's end. This drops those whose root has been freed.
  void forget_dead_mounts();
  void keep(IdsInUse& ids) const;
  void forget_unused(const IdsInUse& ids);

  // Returns the path as a thread with that `root` sees it. If `place` has no mount, the path goes
  // through a mount that an earlier call used, or else is relative to its file system.
  PathId resolve(MountedName place, MountedName root);
  // Lets paths with no mount go through the first announced one that leads to `name`.
  void use_mount_of(NameKey name);
  // For the last path that was resolved with a mount: its entry for Catalog::mount_roots.
  TextId mount_root() const { return last_view_.mount_root; }
  std::size_t mounts() const { return mounts_.size(); }
  std::size_t names() const { return names_.size(); }
  void prefetch(NameKey name) const { names_.prefetch(name); }
  // Changes whenever a path that was resolved earlier may be out of date.
  std::uint64_t version() const { return version_; }

 private:
  struct Mount {
    MountedName mountpoint;
    NameKey root{};
    std::optional<PathId> in_catalog;  // its entry in Catalog::mount_points
    bool is_stale = false;
  };
  // The same name has a different path through each mount, and under each thread's root.
  struct Viewpoint {
    MountKey mount{};
    MountedName root;
    bool operator==(const Viewpoint&) const = default;
  };
  // A viewpoint in the current version. Its number, which is never 0, tags the cached paths.
  struct View {
    std::uint32_t number = 0;
    TextId mount_root{};
    NameKey top{};  // the name at the mount's root
  };
  struct Name {
    NameKey parent{};
    std::uint16_t size = 0;
    bool is_stale = false;
    bool is_in_other_paths = false;  // something that is cached for another name was built from it
    PathId cached_path{};
    std::uint32_t cached_view = 0;
    std::unique_ptr<char[]> bytes;  // with `size`, this takes half the room of a std::string
    std::string_view text() const { return {bytes.get(), size}; }
  };

  // The folder that the last path was built in, as the next is mostly in the same.
  struct Folder {
    NameKey name{};
    std::uint32_t view = 0;
    std::string path;  // with a slash at its end
  };

  void invalidate();
  void renew_with_ancestors(NameKey name);
  void select_view(Viewpoint viewpoint);
  PathId build(MountedName place, MountedName root);
  PathId build_in_view(MountedName place, const Name& name);
  std::string_view join_components(bool absolute);
  TextId path_within_file_system(NameKey name);

  Context& context_;
  absl::flat_hash_map<NameKey, Name> names_;
  absl::flat_hash_map<MountKey, Mount> mounts_;
  // The first viewpoint from which each mount was used, by the name at the mount's root.
  absl::flat_hash_map<NameKey, Viewpoint> used_mounts_;
  std::uint64_t version_ = 1;
  absl::flat_hash_map<std::tuple<MountKey, MountKey, NameKey>, View> views_;
  std::uint32_t view_count_ = 0;
  Viewpoint last_viewpoint_;
  View last_view_;
  Folder last_folder_;
  std::vector<std::string_view> components_;  // from the last to the first
  std::string text_;
};

}  // namespace iopro::link
