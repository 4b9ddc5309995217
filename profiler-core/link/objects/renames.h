// Follows files through renames and links, to find the path that each has at the end of the trace.
// Rows keep the path that their call used; Catalog::final_paths maps it to the final one.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <vector>

#include "profiler-core/link/base/context.h"

namespace iopro::link {

class Renames {
 public:
  explicit Renames(Context& context) : context_(context) {}

  // Called whenever a file is reached by a path, which becomes the file's latest.
  void seen(Target target) {
    if (context_.catalog.files[target.file].path != target.path) seen_by_new_path(target);
  }
  // Called when an overlay passes a write to `lower`, which must then follow the renames of
  // `upper`.
  void written_through(FileId upper, Target lower) { lower_files_[upper] = lower; }

  // These four are called when a call of that kind has succeeded.
  void renamed(Target from, PathId to);
  void exchanged(Target one, Target other);
  void linked(Target from, PathId to);
  void unlinked(Target name);

  // Called at the end of the trace. Fills in the catalog's final paths.
  void finish();
  // For a sink that can forget, only each file's latest path is followed. This marks what that
  // takes for the files that are in use, so it comes after those have been marked.
  void keep(IdsInUse& ids) const;
  void forget_unused(const IdsInUse& ids);
  std::size_t size() const { return names_.size() + moves_.size() + epoch_; }

 private:
  // The number of folder renames so far. A path that dates from epoch N is changed only by the
  // folder renames of epoch N and later.
  using Epoch = std::uint32_t;
  struct FolderMove {
    Epoch epoch;
    PathId to;
  };
  // A path identifies a folder only together with its device and its mount's root.
  using Folder = std::tuple<DeviceId, TextId, std::string_view>;

  void seen_by_new_path(Target target);
  // Returns whether it was a folder that moved.
  bool note_rename(Target from, PathId to, Epoch epoch);
  void rename_lower_file(Target from, PathId to);
  void move(Target from, PathId to, Epoch epoch);
  Epoch epoch_of(Target name) const;
  // Applies the earliest move, from `epoch` on, of a folder above `name`. Returns false if none.
  bool follow_folder(Target& name, TextId mount_root, Epoch& epoch);
  void shorten_chains();
  PathId final_path(Target start);

  Context& context_;
  // Paths that no other table here holds, and all paths that date from after epoch 0.
  absl::flat_hash_map<Target, Epoch> names_;
  // From an old path to the next. There is no cycle, because a move to a path erases its entry.
  absl::flat_hash_map<Target, PathId> moves_;
  absl::flat_hash_map<FileId, PathId> links_;  // the latest hard link that was made to each file
  absl::flat_hash_map<FileId, Target> lower_files_;
  absl::flat_hash_map<Folder, std::vector<FolderMove>> folder_moves_;
  Epoch epoch_ = 0;
};

}  // namespace iopro::link
