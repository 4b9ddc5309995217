// A thread and its stack of frames. A frame is something that the thread is in the middle of: a
// call, an operation, work on behalf of others, or a wait. The stack tells whom an event belongs
// to.
#pragma once

#include <absl/container/inlined_vector.h>

#include <functional>
#include <optional>
#include <ranges>
#include <vector>

#include "profiler-core/link/base/events.h"
#include "profiler-core/link/latency/accountant.h"
#include "profiler-core/link/objects/paths.h"
#include "profiler-core/link/tasks/call_names.h"
#include "profiler-core/link/tasks/frame_stack.h"

namespace iopro::link {

// What a call does to its file's name, if it succeeds.
enum class NameChange : std::uint8_t { none, rename, exchange, link, unlink };

// A call whose row has not been written yet.
struct LiveCall : TimedCall {
  bool has_subject = false;  // an operation has given the row its file and range
  bool reads = false;
  bool writes = false;
  bool syncs = false;
  CallTraits traits;
  NameChange name_change = NameChange::none;
  int frames = 0;  // how many threads are at work on it

  void clear() {
    TimedCall::clear();
    has_subject = reads = writes = syncs = false;
    name_change = NameChange::none;
  }
};
using CallRef = Pool<LiveCall>::Ref;

// An `unknown` frame was opened before the log began. The kernel tells only how many there are.
enum class FrameKind : std::uint8_t { unknown, call, vfs, fs, cache, work, wait };

struct Frame {
  FrameKind kind = FrameKind::unknown;
  // Where its time goes. If `kind` and `op` were neighbours, GCC would load both at once and stall.
  Layer layer = Layer::syscall;
  std::uint8_t op = 0;  // an iopro_op, or an iopro_cache_op in a cache frame
  // These two also hold for every frame inside this one.
  bool on_storage = false;
  bool in_argument_fault = false;  // a fault on memory that the call was given, such as its buffer

  // The rest is for operations only.
  InodeKey inode{};
  NameKey name{};
  Nanos start = 0;
  OpId id{};
  Target target;
  Bytes offset = kNone;
  Bytes size = kNone;
  Bytes direct_bytes = 0;        // how much of its range has gone into direct bios
  std::size_t first_absent = 0;  // where its entries in Thread::absent_pages begin
  Bytes address = kNone;         // of a DAX operation, in physical memory
  Range dirtied;                 // by a cache write, and not yet written as a row

  bool is_operation() const {
    return kind == FrameKind::vfs || kind == FrameKind::fs || kind == FrameKind::cache;
  }
  bool is_vfs(iopro_op which) const { return kind == FrameKind::vfs && op == which; }
  bool is_fs(iopro_op which) const { return kind == FrameKind::fs && op == which; }
  bool is_cache(iopro_cache_op which) const { return kind == FrameKind::cache && op == which; }
  Range range() const { return offset == kNone ? Range{} : Range::of(offset, size); }
};

// What a work frame is for. Whoever handles its kind of event fills in what applies.
struct Work {
  WorkEvent event;
  Nanos start = 0;
  Layer layer{};  // where the time of a call that does this work goes

  // Who is charged for what the thread does meanwhile. If empty, the frames outside decide.
  std::vector<Charge> owners;
  std::int64_t identity = 0;  // see Owners
  // File data that it moves is charged to that data's own file, and not to the owners' files.
  bool moves_files = false;
  // Set for a commit, a checkpoint or garbage collection: its I/O holds up this journal's waiters.
  DeviceKey journal{};
  // The purpose of the flushes and discards that it submits, if they are not plain ones.
  std::optional<Purpose> flush_purpose;
  // If it writes a commit itself: what its waits for buffers and bios really are.
  std::optional<WaitEvent> io_wait;
  // For a loop device: the request, and its slices, which pass on to the backing file.
  RequestKey loop_request{};
  Slices loop_slices;

  std::size_t frame_index = 0;
  std::size_t call_depth = 0;  // how many of the thread's calls are outside it

  template <typename Kind>
  const Kind* as() const {
    return std::get_if<Kind>(&event);
  }
  template <typename Kind>
  bool is() const {
    return std::holds_alternative<Kind>(event);
  }
};

// Pages that a read did not find up to date in the cache.
struct AbsentPages {
  Range range;
  Nanos since = 0;
  CacheType type{};  // `miss` or `pending`
};

// The page of the thread's latest fault. A fault may look its page up several times, and must
// count as one hit or one miss.
struct FaultPage {
  CallId call{};
  InodeKey inode{};
  Bytes offset = kNone;
  enum class State : std::uint8_t { not_found, found, counted } state = State::not_found;
};

// The value of Thread::below while the thread is in neither the block layer nor a driver.
inline constexpr Layer kInOwnFrame = Layer::syscall;

// The fields that nearly every event needs come first.
struct alignas(64) Thread {
  // `calls`, `works` and `waits` each hold one entry for each frame of their kind.
  FrameStack<Frame> frames;
  LiveCall* innermost_call = nullptr;
  Nanos last_frame_change = 0;
  // The block layer and drivers open no frames. Their events show when the thread is in them.
  Layer below = kInOwnFrame;
  // While this is false, the thread may have frames that the log does not show.
  bool depth_known = false;
  ActorId actor{};
  absl::InlinedVector<CallRef, 2> calls;

  std::vector<Work> works;
  std::vector<AbsentPages> absent_pages;
  std::vector<WaiterRef> waits;

  Tid tid{};
  MountedName root;
  Extent last_bio;
  std::vector<RequestKey> plugged;
  Nanos plugged_since = 0;
  std::optional<TextId> limited;  // the cgroup that the kernel says holds back its last bio
  // Its last wait inside the block layer: when that ended, and what held it, if that is known.
  Nanos block_wait_end = 0;
  std::optional<Hold> block_wait;
  FaultPage fault;
  std::optional<std::int64_t> wide_result;  // for the next RETURN, which has room for 32 bits only

  // The last file that was looked up by name, which the next event usually names again.
  FileKey last_file;
  Target last_target;
  std::uint64_t last_paths_version = 0;

  LiveCall* call() const { return innermost_call; }
  CallId call_id() const { return call() == nullptr ? CallId::none : call()->row.id; }
  // The layer of the innermost frame. A kernel thread without frames counts as the file system.
  Layer frame_layer() const { return frames.empty() ? Layer::fs : frames.back().layer; }

  // Where the time of its calls goes while it runs.
  Layer layer() const { return below != kInOwnFrame ? below : frames.back().layer; }

  bool waits_for_lock_of(InodeKey inode) const {
    return !waits.empty() && waits.back()->kind == WaitKind::inode_lock &&
           waits.back()->inode == inode;
  }

  void push_call(CallRef call) {
    innermost_call = &*call;
    calls.push_back(std::move(call));
  }
  void pop_call() {
    calls.pop_back();
    innermost_call = calls.empty() ? nullptr : &*calls.back();
  }

  void prefetch() const {
    // A prefetch through a null pointer would walk the page tables.
    const LiveCall* its = innermost_call != nullptr ? innermost_call : &blank<LiveCall>;
    __builtin_prefetch(&its->accounted_until);
    __builtin_prefetch(&its->row.latency);
    __builtin_prefetch(&frames.back());
    __builtin_prefetch(&works);
  }

  // Returns the innermost frame that `wanted` accepts inside the innermost call, or null.
  template <typename Wanted>
  Frame* innermost(Wanted wanted) {
    for (Frame* at = frames.end(); at-- != frames.begin() && at->kind != FrameKind::call;) {
      if (wanted(*at)) return at;
    }
    return nullptr;
  }
  Frame* operation() {
    return innermost([](const Frame& frame) { return frame.is_operation(); });
  }
  Frame* vfs_operation() {
    return innermost([](const Frame& frame) { return frame.kind == FrameKind::vfs; });
  }

  // Returns the innermost work that `wanted` accepts, inside or outside any call, or null.
  template <typename Wanted>
  const Work* innermost_work(Wanted wanted) const {
    for (const Work& work : std::views::reverse(works)) {
      if (std::invoke(wanted, work)) return &work;
    }
    return nullptr;
  }
  // The same, but only inside the innermost call.
  template <typename Wanted>
  const Work* innermost_work_in_call(Wanted wanted) const {
    const Work* work = innermost_work(wanted);
    return work != nullptr && work->call_depth == calls.size() ? work : nullptr;
  }
  // The work whose owners are charged for what the thread does now. If null, its call is charged.
  const Work* owning_work() const {
    return innermost_work_in_call([](const Work& work) { return !work.owners.empty(); });
  }
  // The commit, checkpoint or garbage collection that the thread is making, or null.
  const Work* journal_work() const {
    return innermost_work([](const Work& work) { return work.journal != DeviceKey::none; });
  }
};

}  // namespace iopro::link
