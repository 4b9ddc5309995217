// A thread's stack of open frames: what it is in the middle of, and on whose behalf.
#pragma once

#include <absl/container/inlined_vector.h>

#include <vector>

#include "profiler-core/link/base/pool.h"
#include "profiler-core/link/charges/slices.h"
#include "profiler-core/link/latency/wait_queues.h"
#include "profiler-core/link/objects/paths.h"
#include "profiler-core/link/tasks/call_names.h"

namespace iopro::link {

// What a call does to its file's name, if it succeeds.
enum class Naming : std::uint8_t { none, rename, exchange, link, unlink };

struct LiveCall {
  Call row;
  Nanos accounted = 0;  // its latency is told up to here
  ProcessId process{};
  bool has_subject = false;
  bool reads = false;
  bool writes = false;
  bool syncs = false;
  CallTraits traits;
  Naming naming = Naming::none;
  bool ended = false;
  int frames = 0;  // threads at work on it
  // A sync depends on each request that it submits, even one that ends before it waits.
  WaiterRef submitted;
  std::vector<RequestId> awaited;
  WaiterRef in_flight;  // while an asynchronous call's time is that of its I/O

  void clear() { *this = blank<LiveCall>; }
};
using CallRef = Pool<LiveCall>::Ref;

enum class FrameKind : std::uint8_t { unknown, call, vfs, fs, cache, work, wait };

struct Frame {
  FrameKind kind = FrameKind::unknown;
  Layer layer = Layer::syscall;  // between the two, or GCC loads both at once and stalls
  std::uint8_t arg = 0;
  bool on_storage = false;  // it, or a frame around it, is work on recorded storage
  bool aside = false;       // it, or a frame around it, is a fault on one of its call's arguments
  Key object = 0;           // an inode, but for work and waits
  Key name = 0;
  Nanos start = 0;
  OpId id{};
  Target target;
  Bytes offset = kNone;
  Bytes size = kNone;
  Bytes direct_bytes = 0;        // already declared as parts of bios
  std::size_t first_absent = 0;  // of a cache read: where its entries in Thread::absent begin
  Bytes address = kNone;         // of a DAX operation
  Range dirtied;                 // by a cache write

  bool is_operation() const {
    return kind == FrameKind::vfs || kind == FrameKind::fs || kind == FrameKind::cache;
  }
  bool is(FrameKind its_kind, int its_arg) const { return kind == its_kind && arg == its_arg; }
  Range range() const { return offset == kNone ? Range{} : Range::of(offset, size); }
};

// What a work frame knows besides.
struct Work {
  std::vector<Charge> owners;
  std::int64_t source = 0;
  Key request = 0;  // of a loop device, whose pieces these are
  Pieces pieces;
};

// Pages that a read did not find ready.
struct Absent {
  Range range;
  Nanos since = 0;
  CacheType type{};
};

// A fault may look for its page several times, and asks for it once.
struct Fault {
  CallId call{};
  Key inode = 0;
  Bytes offset = kNone;
  enum class Page : std::uint8_t { absent, found, told } page = Page::absent;
};

// For Thread::below. No call is ever said to be below its frames in this layer.
inline constexpr Layer kInItsFrame = Layer::syscall;

// What nearly every event needs comes first, in one line of the cache.
struct alignas(64) Thread {
  // `calls`, `works` and `waits` hold an entry for each frame of their kind. A resumed call is a
  // call frame.
  std::vector<Frame> frames;
  LiveCall* innermost_call = nullptr;
  Nanos last_edge = 0;  // when a frame last opened or closed
  // The block layer and drivers open no frames: their events show when the thread is in them.
  Layer below = kInItsFrame;
  // Without this, there may be frames beneath `frames` that the log does not show.
  bool depth_known = false;
  ActorId actor{};
  absl::InlinedVector<CallRef, 2> calls;

  std::vector<Work> works;
  std::vector<Absent> absent;
  std::vector<WaiterRef> waits;

  std::uint32_t tid = 0;
  Place root;
  Extent last_bio;
  Fault fault;
  std::optional<std::int64_t> wide_result;  // of the RETURN that comes next

  iopro_subject last_subject{};
  Target last_target;
  std::uint64_t last_paths_version = 0;

  LiveCall* call() const { return innermost_call; }
  CallId call_id() const { return call() == nullptr ? CallId::none : call()->row.id; }

  void push_call(CallRef call) {
    innermost_call = &*call;
    calls.push_back(std::move(call));
  }
  void pop_call() {
    calls.pop_back();
    innermost_call = calls.empty() ? nullptr : &*calls.back();
  }

  void prefetch() const {
    // A prefetch through null would walk the page tables.
    const LiveCall* its = innermost_call != nullptr ? innermost_call : &blank<LiveCall>;
    __builtin_prefetch(&its->accounted);
    __builtin_prefetch(&its->row.latency);
    __builtin_prefetch(frames.data() + std::max<std::size_t>(frames.size(), 1) - 1);
    __builtin_prefetch(&works);
  }

  // The innermost frame of work that `wanted` accepts the kind of, also outside the call.
  template <typename Wanted>
  const Frame* innermost_work(Wanted wanted) const {
    if (works.empty()) return nullptr;
    for (auto at = frames.rbegin(); at != frames.rend(); ++at) {
      if (at->kind == FrameKind::work && wanted(at->arg)) return &*at;
    }
    return nullptr;
  }

  // The innermost frame that `wanted` accepts, within the innermost call.
  template <typename Wanted>
  Frame* innermost(Wanted wanted) {
    for (auto at = frames.rbegin(); at != frames.rend() && at->kind != FrameKind::call; ++at) {
      if (wanted(*at)) return &*at;
    }
    return nullptr;
  }
  Frame* operation() {
    return innermost([](const Frame& frame) { return frame.is_operation(); });
  }
};

}  // namespace iopro::link
