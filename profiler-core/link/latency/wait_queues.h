// Matches blocked threads with the I/O that they wait for. A waiter sleeps on one channel, and each
// bio or request knows the channels that it affects. When the I/O ends, the time that it spent in
// each layer is handed to the waiters on those channels, with the blame for it.
#pragma once

#include <array>
#include <optional>

#include "profiler-core/link/base/key_map.h"
#include "profiler-core/link/base/pool.h"
#include "profiler-core/link/latency/passage.h"

namespace iopro::link {

// What a thread can wait for. Two channels match if they have the same kind and ID, and their
// ranges overlap.
struct WaitChannel {
  enum class Kind : std::uint8_t {
    call,
    pages,
    direct_io,
    volume,
    journal,
    flusher,
    bio,
    request,
    merged_flush,
    fuse_request
  };
  static constexpr std::size_t kKinds = raw(Kind::fuse_request) + 1;

  Kind kind{};
  std::int64_t id = 0;
  Range range = kAllBytes;

  // The I/O that the call itself submitted.
  static WaitChannel call(CallId id) { return {Kind::call, raw(id)}; }
  static WaitChannel pages(InodeKey inode, Range range = kAllBytes) {
    return {Kind::pages, raw(inode), range};
  }
  static WaitChannel direct_io(InodeKey inode, Range range = kAllBytes) {
    return {Kind::direct_io, raw(inode), range};
  }
  static WaitChannel volume(DeviceId id, Range range) { return {Kind::volume, raw(id), range}; }
  // All I/O of the file system's commits, checkpoints and garbage collection.
  static WaitChannel journal(DeviceKey device) { return {Kind::journal, raw(device)}; }
  // The writes of the disk's writeback thread.
  static WaitChannel flusher(DeviceId disk) { return {Kind::flusher, raw(disk)}; }
  static WaitChannel bio(BioId id) { return {Kind::bio, raw(id)}; }
  static WaitChannel request(RequestId id) { return {Kind::request, raw(id)}; }
  static WaitChannel merged_flush(DeviceKey device) { return {Kind::merged_flush, raw(device)}; }
  static WaitChannel fuse_request(FuseKey key) { return {Kind::fuse_request, raw(key)}; }
};

// A span of time that a request or bio spent in the block layer, a driver or the device.
struct IoSpan {
  Nanos start = 0;
  Nanos end = 0;
  RequestId request{};
  CommitId commit{};
  Layer layer{};
  bool flush = false;
};

// The layer that a wait's time goes to while no I/O is under way. Some kinds of wait have no layer
// of their own, and take `enclosing`.
Layer layer_of_wait(WaitKind kind, Layer enclosing);

struct Waiter {
  WaitKind kind{};
  Nanos start = 0;
  Layer layer{};
  CommitId commit{};
  InodeKey inode{};  // whose lock it waits for
  DeviceId disk{};   // whose tag it waits for
  bool in_call = false;
  ActorId victim{};  // of the call
  std::optional<WaitChannel> channel;
  // Set if the thread is making a commit. Whatever it waits for is passed on to this channel,
  // because it holds up all who wait for the commit.
  std::optional<WaitChannel> relay;
  std::vector<IoSpan> spans;  // of the I/O that has ended so far
  Nanos ready = kNone;        // when the thread could have run again, if an event tells
  std::uint64_t last_completion = 0;
  Blame blame;
  Nanos blamed_until = 0;
  // The others on channels of the same kind and ID.
  Waiter* next = nullptr;
  Waiter* previous = nullptr;

  void clear();
};
using WaiterRef = Pool<Waiter>::Ref;

class WaitQueues {
 public:
  explicit WaitQueues(Context& context) : context_(context) {}

  // Returns a waiter that starts now. Set its channel, and then add() it.
  WaiterRef make_waiter(WaitKind kind, Layer layer);
  // Both do nothing for a waiter without a channel.
  void add(Waiter& waiter);
  void remove(Waiter& waiter);
  bool any() const { return !queues_.empty(); }

  // When I/O ends, call begin_completion() once and then notify() for each channel that it affects.
  // A waiter gets the spans only once. Both arguments must last until the last notify(). Without a
  // passage, nobody is blamed.
  void begin_completion(std::span<const IoSpan> spans, const Passage* passage);
  [[gnu::always_inline]] void notify(const WaitChannel& channel) {
    if (any(channel.kind)) notify_queue(channel);
  }
  bool any(WaitChannel::Kind kind) const { return waiters_by_kind_[raw(kind)] != 0; }

  // Called when a commit ends, which makes its waiters ready to run.
  void commit_ended(DeviceKey journal, CommitId commit);
  // Called when the file system releases pages that it held on to after their I/O, as it does to
  // convert extents. Until now, their waiters were waiting for the file system.
  void pages_released(InodeKey inode, Range range);

  void keep(IdsInUse& ids) const;

 private:
  static std::uint64_t queue_name(const WaitChannel& channel) {
    return static_cast<std::uint64_t>(channel.id) * WaitChannel::kKinds + raw(channel.kind);
  }
  Waiter* first_on(const WaitChannel& channel) const { return queues_.find(queue_name(channel)); }
  [[gnu::noinline]] void notify_queue(const WaitChannel& channel);

  Context& context_;
  Pool<Waiter> pool_;
  KeyMap<std::uint64_t, Waiter*> queues_;
  std::array<int, WaitChannel::kKinds> waiters_by_kind_{};
  std::uint64_t completion_ = 0;
  std::span<const IoSpan> spans_;
  const Passage* passage_ = nullptr;
};

}  // namespace iopro::link
