// Keeps the live threads and which one each CPU is running, and enters them in the catalog as
// actors.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "profiler-core/link/charges/marker.h"
#include "profiler-core/link/tasks/processes.h"
#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Threads {
 public:
  Threads(Context& context, Processes& processes) : context_(context), processes_(processes) {}

  void announce(const Event& event);
  void announce_cgroup(const Event& event);
  // Returns its path, or none if it was never announced.
  TextId cgroup(std::uint64_t id) const;
  // Returns an actor that is only that cgroup, or none.
  ActorId actor_of_cgroup(std::uint64_t id);

  // Called for a SWITCH event. The CPU's following events belong to this thread.
  Thread& switch_to(std::uint16_t cpu, Tid tid);
  // Returns the thread of the CPU's last SWITCH, or null.
  Thread* on(std::uint16_t cpu) const { return cpu < running_.size() ? running_[cpu] : nullptr; }
  Thread* find(Tid tid);
  std::size_t count() const { return threads_.size(); }
  // They come in the order of their IDs, so that every pass makes the same rows.
  std::vector<Thread*> all();

  // Returns the thread that `wanted` accepts, or null if there is none or more than one.
  template <typename Wanted>
  Thread* only(Wanted wanted) const {
    Thread* found = nullptr;
    for (const auto& [tid, thread] : threads_) {
      if (wanted(*thread) && std::exchange(found, thread.get()) != nullptr) return nullptr;
    }
    return found;
  }

  void forget(Tid tid);
  void clear();
  // See renewal.h.
  std::size_t cgroups() const { return cgroups_.size(); }
  void mark_cgroups_stale();
  void forget_stale_cgroups();
  void keep(SliceMarker& marker);
  void forget_unused(const IdsInUse& ids);

 private:
  using ActorKey = std::tuple<ProcessId, std::uint32_t, std::int64_t, TextId, TextId, bool, TextId>;

  struct Cgroup {
    TextId path{};
    bool is_stale = false;
  };

  Thread& find_or_add(Tid tid);
  ActorId intern(const Actor& actor);

  Context& context_;
  Processes& processes_;
  absl::flat_hash_map<Tid, std::unique_ptr<Thread>> threads_;
  std::vector<Thread*> running_;  // by CPU
  absl::flat_hash_map<std::uint64_t, Cgroup> cgroups_;
  absl::flat_hash_map<ActorKey, ActorId> actors_;
};

}  // namespace iopro::link
