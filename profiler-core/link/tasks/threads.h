// The threads that the kernel announced, as actors and processes of the catalog.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <memory>

#include "profiler-core/link/tasks/thread.h"

namespace iopro::link {

class Threads {
 public:
  explicit Threads(Context& context) : context_(context) {}

  void announce(const Event& event);
  void announce_cgroup(const Event& event);

  Thread& switch_to(std::uint16_t cpu, std::uint32_t tid);
  // Whose thread events the CPU is writing, or null.
  Thread* on(std::uint16_t cpu) const { return cpu < running_.size() ? running_[cpu] : nullptr; }
  Thread* find(std::uint32_t tid);
  // In order of ID, so that every pass makes the same rows.
  std::vector<Thread*> all();

  void forget(std::uint32_t tid);
  void clear();

 private:
  using ActorKey = std::tuple<ProcessId, std::uint32_t, std::int64_t, TextId, TextId, bool, TextId>;

  Thread& get(std::uint32_t tid);
  ActorId intern(const Actor& actor);

  Context& context_;
  absl::flat_hash_map<std::uint32_t, std::unique_ptr<Thread>> threads_;
  std::vector<Thread*> running_;
  absl::flat_hash_map<std::uint64_t, TextId> cgroups_;
  absl::flat_hash_map<std::pair<std::uint32_t, std::uint64_t>, ProcessId> processes_;
  absl::flat_hash_map<ActorKey, ActorId> actors_;
};

}  // namespace iopro::link
