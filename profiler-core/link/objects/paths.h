// Builds paths from the names and mounts that the kernel announced.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "profiler-core/link/base/context.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::link {

struct Place {
  Key mount = 0;
  Key name = 0;
  bool operator==(const Place&) const = default;
};

class Paths {
 public:
  explicit Paths(Context& context) : context_(context) {}

  void announce_name(const Event& event);
  void announce_mount(const iopro_mount& facts);
  void forget_name(Key name) { names_.erase(name); }
  void clear();

  // As a thread with that root sees it. Without a mount, it goes through one that calls have used,
  // or is relative to its file system.
  PathId resolve(Place place, Place root);
  // See Catalog::mount_roots. It is that of the last path that was resolved with a mount.
  TextId mount_root() const { return latest_mount_root_; }
  void prefetch(Key name) const { names_.prefetch(name); }
  // Changes whenever an earlier answer may be out of date.
  std::uint64_t version() const { return version_; }

 private:
  struct Name {
    Key parent = 0;
    std::uint32_t size = 0;
    PathId path{};  // its latest, which holds in outlook `outlook`
    std::uint32_t outlook = 0;
    std::unique_ptr<char[]> bytes;  // half the size of a std::string
    std::string_view text() const { return {bytes.get(), size}; }
  };
  struct View {
    Key mount = 0;
    Place root;
  };

  void invalidate();
  PathId build(Place place, Place root);
  std::string_view join(bool absolute);
  TextId within_file_system(Key name);

  Context& context_;
  absl::flat_hash_map<Key, Name> names_;
  absl::flat_hash_map<Key, iopro_mount> mounts_;
  absl::flat_hash_map<Key, View> views_;  // by the name at a mount's root
  std::uint64_t version_ = 1;
  // A number for each mount and root that paths were asked for in this version.
  absl::flat_hash_map<std::tuple<Key, Key, Key>, std::pair<std::uint32_t, TextId>> outlooks_;
  std::uint32_t last_outlook_ = 0;
  View latest_view_;
  std::uint32_t latest_outlook_ = 0;
  TextId latest_mount_root_{};
  std::vector<std::string_view> components_;
  std::string text_;
};

}  // namespace iopro::link
