// Follows files through renames and links, to the name that each has at the end.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "profiler-core/link/base/context.h"

namespace iopro::link {

class Renames {
 public:
  explicit Renames(Context& context) : context_(context) {}

  // The file was reached by this path.
  void seen(Target target) {
    if (context_.catalog.files[target.file].path != target.path) seen_anew(target);
  }
  // A write to an overlay's file went to this one, which has the same place in its own tree.
  void written_through(FileId upper, Target lower) { beneath_[upper] = lower; }
  // These four are for calls that succeeded.
  void renamed(Target from, PathId to);
  void exchanged(Target one, Target other);
  void linked(Target from, PathId to);
  void unlinked(Target name);

  // Fills in the catalog's final paths.
  void finish();

 private:
  // A name is subject to the moves of folders from this one on.
  using Since = std::uint32_t;
  struct FolderMove {
    Since order;
    PathId to;
  };
  // A path means one folder only on one device, and through one mount.
  using Folder = std::tuple<DeviceId, TextId, std::string_view>;

  void seen_anew(Target target);
  // Returns whether a folder moved.
  bool note_rename(Target from, PathId to, Since order);
  void rename_beneath(Target from, PathId to);
  void move(Target from, PathId to, Since since);
  Since since(Target name) const;
  // Applies the first move of a folder above the name. Returns whether there was one.
  bool follow_folder(Target& name, TextId mount_root, Since& since);
  void shorten_chains();
  PathId through_folders(Target start);

  Context& context_;
  absl::flat_hash_map<Target, Since> names_;   // those that no other table has, or that came late
  absl::flat_hash_map<Target, PathId> moves_;  // no circle, as a new name has no move yet
  absl::flat_hash_map<FileId, PathId> links_;  // the latest that was made to each
  absl::flat_hash_map<FileId, Target> beneath_;
  absl::flat_hash_map<Folder, std::vector<FolderMove>> folder_moves_;
  Since folders_moved_ = 0;
};

}  // namespace iopro::link
