// Matches blocked threads with the I/O that they wait for. Both name a Topic; when I/O ends, its
// stages are offered to whoever waits on one of its topics.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <optional>

#include "profiler-core/link/base/pool.h"
#include "profiler-core/link/charges/slices.h"

namespace iopro::link {

struct Topic {
  enum Kind : std::uint8_t {
    call,
    pages,
    direct_io,
    volume,
    journal,
    flusher,
    bio,
    request,
    merged_flush,
    handoff,
    kinds
  };

  Kind kind = call;
  std::int64_t id = 0;
  Range range{0, kFarthest};
};

// A time in which a request or bio was in some layer.
struct Stage {
  Nanos start = 0;
  Nanos end = 0;
  Layer layer{};
  bool flush = false;
  float others = 0;  // the part of its bytes that other processes caused than the waiter's
  RequestId request{};
  CommitId commit{};
};

// The layer in which a thread waits. Some kinds of wait are in whichever is `around` them.
Layer layer_of_wait(WaitKind kind, Layer around);

struct Waiter {
  WaitKind kind{};
  Nanos start = 0;
  Layer layer{};  // where the time goes while nothing deeper is at work
  CommitId commit{};
  ProcessId process{};
  std::optional<Topic> topic;
  // Set for a thread that commits: those who wait for the commit wait for the same as it does.
  std::optional<Topic> relay;
  std::vector<Stage> stages;
  Nanos ready = kNone;  // when what it waited for was over, where that is known
  std::uint64_t last_offer = 0;

  void clear();
};
using WaiterRef = Pool<Waiter>::Ref;

class Waiters {
 public:
  explicit Waiters(Context& context) : context_(context) {}

  WaiterRef make() { return pool_.make(); }
  void enlist(Waiter& waiter);
  void withdraw(Waiter& waiter);
  bool any() const { return !by_topic_.empty(); }

  // An offer reaches each waiter once, by however many topics. The spans must last until the next.
  void begin_offer(std::span<const Stage> stages, std::span<const Piece> pieces);
  void offer(const Topic& topic);

  void committed(Key journal, CommitId commit);
  // Pages stay under writeback after their I/O, until the file system has marked them written.
  void converted(Key inode, Range range);

 private:
  using Name = std::pair<Topic::Kind, std::int64_t>;

  struct Total {
    std::uint64_t offer = 0;
    Bytes bytes = 0;
  };

  void total_by_process();
  float others_part(ProcessId process);

  Context& context_;
  Pool<Waiter> pool_;
  absl::flat_hash_map<Name, absl::InlinedVector<Waiter*, 2>> by_topic_;
  std::array<int, Topic::kinds> counts_{};
  std::uint64_t offer_ = 0;
  std::span<const Stage> stages_;
  std::span<const Piece> pieces_;

  // Of the open offer's pieces, once a waiter needs them.
  std::uint64_t totalled_offer_ = 0;
  std::vector<Total> totals_;  // by process
  bool any_named_ = false;
  Bytes all_bytes_ = 0;
  Bytes named_bytes_ = 0;
};

}  // namespace iopro::link
