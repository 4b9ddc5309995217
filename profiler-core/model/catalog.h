// The things that rows refer to again and again: threads, files, devices, paths and words.
// An entry exists before any row names it. Entry 0 of each table is empty, and stands for `none`.
// Entries last to the end of the pass, unless the sink lets them end: see ids_in_use.h.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "profiler-core/model/coverage.h"
#include "profiler-core/model/source.h"
#include "profiler-core/model/units.h"

namespace iopro {

struct Process {
  std::uint32_t pid = 0;
  std::uint32_t parent_pid = 0;
  std::uint32_t namespace_pid = 0;
  std::uint32_t uid = 0;
  TextId comm{};  // the latest of its main thread, or else of the first thread seen
  TextId cgroup{};
  bool kernel = false;
  // These three are as last seen, and `none` where they were not recorded.
  TextId exe{};
  TextId title{};      // its first argument, which programs such as postgres rewrite
  TextId arguments{};  // the further ones, with a space between each two
};

// One function in a user stack. A function that was inlined has a frame of its own.
struct StackFrame {
  TextId symbol{};  // demangled; none if it is not known
  TextId source_file{};
  std::uint32_t line = 0;
  TextId object{};            // the program or library
  std::uint64_t address = 0;  // within the object
};

struct Stack {
  std::vector<StackFrame> frames;  // the innermost first
};

// A thread, with the name, user and cgroup that it had at some time. A change to any of those makes
// a new Actor, so that earlier rows keep what was true for them.
struct Actor {
  ProcessId process{};
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  std::int64_t uid = kNone;
  TextId comm{};
  TextId cgroup{};
  bool kernel = false;
  bool recorder = false;
  TextId program{};  // the name of its process's main thread
  // It stands for no thread, but for the cgroup that dirtied some data before the recording.
  bool only_cgroup = false;
};

struct File {
  DeviceId device{};  // the volume
  TextId fs{};
  std::uint64_t inode = 0;      // 0 if it was never created
  std::uint64_t subvolume = 0;  // on Btrfs, where each has inode numbers of its own
  Bytes size = 0;               // as far as is known now
  PathId path{};                // the latest
  FileId lower{};               // on overlayfs and FUSE: the file beneath, as last seen
  std::uint16_t mode = 0;
  bool deleted = false;
  ActorId dirtied_by{};  // the cgroup of what was dirty before the recording, if that is known
};

struct Device {
  std::string name;
  std::uint32_t major = 0;
  std::uint32_t minor = 0;
  DeviceId disk{};  // itself, unless it is a partition
  Sector start{};
  Bytes size = kNone;
  bool leaf = false;  // a whole disk with no recorded disk under it: totals count only these
  bool has_requests = false;
  bool is_pool = false;  // no block device, but a Btrfs file system over its members
  std::vector<DeviceId> lower;
};

// References to entries stay valid while others are added.
template <typename Id, typename Entry>
class Table {
 public:
  Table() { add({}); }

  Id add(Entry entry) {
    if (free_.empty()) {
      if (size_ % kBlockEntries == 0) blocks_.emplace_back().reserve(kBlockEntries);
      blocks_.back().push_back(std::move(entry));
      return static_cast<Id>(size_++);
    }
    const Id id = free_.back();
    free_.pop_back();
    (*this)[id] = std::move(entry);
    return id;
  }
  const Entry& operator[](Id id) const {
    return blocks_[raw(id) / kBlockEntries][raw(id) % kBlockEntries];
  }
  Entry& operator[](Id id) { return blocks_[raw(id) / kBlockEntries][raw(id) % kBlockEntries]; }
  // IDs run from 1 to count(). Those of entries that have ended stand for an empty one.
  std::size_t count() const { return size_ - 1; }
  std::size_t alive() const { return count() - free_.size(); }

  // Ends the other entries. The lowest of their IDs is the first to be used again.
  template <typename InUse>
  void keep_only(InUse in_use) {
    free_.clear();
    for (std::size_t index = count(); index > 0; --index) {
      if (in_use(static_cast<Id>(index))) continue;
      (*this)[static_cast<Id>(index)] = {};
      free_.push_back(static_cast<Id>(index));
    }
  }

 private:
  // A std::deque would take several times as long to index.
  static constexpr std::uint32_t kBlockEntries = 256;

  std::vector<std::vector<Entry>> blocks_;
  std::size_t size_ = 0;
  std::vector<Id> free_;
};

// Strings of arbitrary bytes, each kept once. A view stays valid for as long as its entry lasts.
class StringPool {
 public:
  StringPool();
  StringPool(StringPool&&) noexcept;
  StringPool& operator=(StringPool&&) noexcept;
  ~StringPool();

  std::uint32_t intern(std::string_view text);
  std::string_view at(std::uint32_t index) const { return texts_[Index{index}].view(); }
  std::size_t count() const { return texts_.count(); }
  std::size_t alive() const { return texts_.alive(); }
  void keep_only(const std::function<bool(std::uint32_t)>& in_use);

 private:
  enum class Index : std::uint32_t {};
  struct Text {
    std::unique_ptr<char[]> bytes;
    std::size_t size = 0;
    std::string_view view() const { return {bytes.get(), size}; }
  };
  struct Lookup;

  std::unique_ptr<Lookup> lookup_;
  Table<Index, Text> texts_;
};

template <typename Id>
class Strings {
 public:
  Id intern(std::string_view text) { return static_cast<Id>(pool_.intern(text)); }
  std::string_view operator[](Id id) const { return pool_.at(raw(id)); }
  std::size_t count() const { return pool_.count(); }
  std::size_t alive() const { return pool_.alive(); }
  template <typename InUse>
  void keep_only(InUse in_use) {
    pool_.keep_only([&](std::uint32_t index) { return in_use(Id{index}); });
  }

 private:
  StringPool pool_;
};

struct TraceInfo {
  Source source = kLogSource;
  std::uint32_t version = 0;
  std::string host;
  std::string kernel;
  std::string machine;
  std::uint32_t cpus = 0;
  Nanos start = 0;
  Nanos start_realtime = kNone;
  // In a file of several logs it covers those read so far, and so is complete only at finish().
  Coverage coverage;

  // What began before the trace counts as beginning with it.
  Nanos since_start(Nanos time) const { return std::max<Nanos>(time - start, 0); }
};

// Sinks may read it during their calls, on the calling thread only: it grows between them.
struct Catalog {
  TraceInfo info;
  Table<ProcessId, Process> processes;
  Table<ActorId, Actor> actors;
  Table<FileId, File> files;
  Table<DeviceId, Device> devices;
  Table<StackId, Stack> stacks;
  Strings<PathId> paths;
  Strings<TextId> texts;
  // For a path through a bind mount or a chroot: the folder of the file system that is mounted or
  // is the root there. It tells apart the files that two containers know by the same path.
  absl::flat_hash_map<Target, TextId> mount_roots;
  // The last name of each file that was renamed or linked, by each earlier name that rows use. It
  // is filled just before Sink::finish(), and stays empty for a sink that can forget.
  absl::flat_hash_map<Target, PathId> final_paths;
  // Where the mounts that paths led through were attached.
  std::vector<PathId> mount_points;

  bool is_thread(ActorId id) const { return id != ActorId::none && !actors[id].only_cgroup; }
  TextId mount_root(Target target) const {
    const auto found = mount_roots.find(target);
    return found == mount_roots.end() ? TextId::none : found->second;
  }
  PathId final_path(Target target) const {
    const auto found = final_paths.find(target);
    return found == final_paths.end() ? target.path : found->second;
  }
};

}  // namespace iopro
