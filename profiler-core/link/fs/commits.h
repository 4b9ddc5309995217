// The commits of f2fs and XFS, which both call them checkpoints: who is in each, who asked for it,
// and the blocks that it writes for all of them.
#pragma once

#include <absl/container/btree_map.h>

#include "profiler-core/link/objects/devices.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Checkpoints {
 public:
  Checkpoints(Context& context, Devices& devices, Waiters& waiters)
      : context_(context), devices_(devices), waiters_(waiters) {}

  // The frame in which the thread writes a checkpoint, or null.
  static const Frame* frame_of(const Thread& thread);

  void join(Key device, std::uint32_t number, const Owners& owners);
  // The waiter is for checkpoints up to `last`. With no owners, they are merely in its way.
  void await(Key device, std::uint32_t last, Waiter& waiter, const Thread& thread,
             const Owners& owners);
  void withdraw(const Waiter& waiter);
  // All who now wait for the device's next checkpoint.
  std::vector<Charge> askers(Key device);

  // Returns the checkpoint that the thread is writing, if any, which grows by `size`.
  CommitId count(const Thread& thread, Bytes size);
  // A block for all in the running checkpoint of f2fs.
  void write_shared(Key device, const Ground& ground, Bytes size, Pieces& to);
  void fill_log(const Thread& thread, const iopro_item& buffer, const Charge& writer);
  // Returns the last checkpoint that the buffer holds.
  CommitId write_log(const iopro_item& buffer, Bytes size, Pieces& to);
  // Links, with 0 bytes, all whom a flush for the commit serves. Other journals' are left alone.
  void serve(CommitId commit, Pieces& to);

  void end(Key device, std::uint32_t number);
  void clear();

 private:
  struct Checkpoint {
    Commit row;  // has no ID until it writes something
    Sharers members;
    Sharers waiters;
    std::size_t turn = 0;
    std::size_t samples = 0;
  };
  struct Asker {
    Waiter* waiter;
    std::uint32_t last;
    std::vector<Charge> owners;
    CommitReason reason;
  };
  // Bytes in a log buffer: a checkpoint's, or else the writer's own.
  struct Fill {
    std::optional<std::uint32_t> number;
    Charge writer;
    Bytes bytes;
  };
  struct Log {
    absl::btree_map<std::uint32_t, Checkpoint> open;
    std::vector<Asker> askers;
    absl::flat_hash_map<std::uint64_t, std::vector<Fill>> buffers;
    bool any_ended = false;
  };

  Checkpoint& begin(const Thread& thread, const Frame& frame);
  static void attach(Checkpoint& checkpoint, const Asker& asker);
  void share(const Log& log, Checkpoint& checkpoint, const Ground& ground, Bytes size, Pieces& to);

  Context& context_;
  Devices& devices_;
  Waiters& waiters_;
  absl::btree_map<Key, Log> logs_;
  std::vector<Charge> sample_;
};

}  // namespace iopro::link
