#include "profiler-core/link/objects/paths.h"

#include <ranges>

namespace iopro::link {
namespace {

// PATH_MAX allows half as many. It also ends a loop in a damaged log.
constexpr int kMostSteps = 4096;
constexpr std::size_t kLongestName = 1024;

}  // namespace

void Paths::invalidate() {
  ++version_;
  outlooks_.clear();
  latest_outlook_ = 0;
}

void Paths::announce_name(const Event& event) {
  const auto facts = event.as<iopro_name>();
  const std::string_view text = event.tail<iopro_name>().substr(0, kLongestName);
  const auto [at, fresh] = names_.try_emplace(facts.id);
  Name& name = at->second;
  if (!fresh) {
    if (name.parent == facts.parent && name.text() == text) return;
    invalidate();
  }
  name.parent = facts.parent;
  name.size = text.size();
  name.bytes = std::make_unique_for_overwrite<char[]>(text.size());
  std::ranges::copy(text, name.bytes.get());
}

void Paths::announce_mount(const iopro_mount& facts) {
  mounts_[facts.id] = facts;
  invalidate();
}

void Paths::clear() {
  names_.clear();
  mounts_.clear();
  views_.clear();
  invalidate();
}

std::string_view Paths::join(bool absolute) {
  text_.clear();
  for (const std::string_view component : std::views::reverse(components_)) {
    if (absolute || !text_.empty()) text_ += '/';
    text_ += component;
  }
  if (text_.empty()) text_ += absolute ? '/' : '.';
  return text_;
}

// None for the file system's root.
TextId Paths::within_file_system(Key name) {
  components_.clear();
  for (auto at = names_.find(name); at != names_.end() && components_.size() < kMostSteps;
       at = names_.find(at->second.parent)) {
    if (at->second.parent == 0) {
      return components_.empty() ? TextId::none : context_.catalog.texts.intern(join(true));
    }
    components_.push_back(at->second.text());
  }
  return TextId::none;
}

PathId Paths::build(Place place, Place root) {
  components_.clear();
  const iopro_mount* mount = nullptr;
  Strings<PathId>& paths = context_.catalog.paths;
  for (int step = 0; step < kMostSteps; ++step) {
    if (place.mount == 0) {
      if (const auto view = views_.find(place.name); view != views_.end()) {
        place.mount = view->second.mount;
        root = view->second.root;
      }
    }
    if (place.mount != 0) {
      if (place == root) return paths.intern(join(true));
      if (mount == nullptr) {
        const auto found = mounts_.find(place.mount);
        if (found == mounts_.end()) break;
        mount = &found->second;
        views_.try_emplace(mount->root, View{place.mount, root});
      }
      if (place.name == mount->root) {
        if (mount->parent == 0 || mount->parent == place.mount) return paths.intern(join(true));
        place = {mount->parent, mount->mountpoint};
        mount = nullptr;
        continue;
      }
    }
    const auto name = names_.find(place.name);
    if (name == names_.end()) break;
    if (name->second.parent == 0) return paths.intern(join(false));
    components_.push_back(name->second.text());
    place.name = name->second.parent;
  }
  ++context_.counters.unresolved_paths;
  return PathId::none;
}

PathId Paths::resolve(Place place, Place root) {
  const auto name = names_.find(place.name);
  if (name == names_.end() || place.mount == 0) return build(place, root);
  if (latest_outlook_ == 0 || latest_view_.mount != place.mount || latest_view_.root != root) {
    auto& [outlook, mount_root] = outlooks_[{place.mount, root.mount, root.name}];
    if (outlook == 0) {
      outlook = ++last_outlook_;
      if (const auto mount = mounts_.find(place.mount); mount != mounts_.end()) {
        mount_root = within_file_system(root.mount == place.mount ? root.name : mount->second.root);
      }
    }
    latest_view_ = {place.mount, root};
    latest_outlook_ = outlook;
    latest_mount_root_ = mount_root;
  }
  if (name->second.outlook != latest_outlook_ || name->second.path == PathId::none) {
    name->second.path = build(place, root);
    name->second.outlook = latest_outlook_;
  }
  return name->second.path;
}

}  // namespace iopro::link
