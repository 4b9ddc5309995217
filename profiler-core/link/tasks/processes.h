// Enters processes in the catalog. The recorder announces those that do I/O. `iopro record`
// describes all, which gives them an executable and a title, and adds their ancestors.
#pragma once

#include <absl/container/btree_map.h>

#include <optional>

#include "profiler-core/link/base/context.h"
#include "profiler-core/sources/log/event.h"

namespace iopro::link {

class Processes {
 public:
  explicit Processes(Catalog& catalog) : catalog_(catalog) {}

  // Called for each THREAD event, of which `actor` has been made. With `names_program`, the event
  // only gives the main thread's name, and another follows.
  ProcessId announce(const iopro_thread& thread, const Actor& actor, bool names_program);
  void describe(const Event& event);

  // Marks the ancestors of the processes that are in use, so it comes after those have been marked.
  // No event tells when a process that did no I/O has ended, so only the latest of those stay.
  void keep(IdsInUse& ids);
  void forget_unused(const IdsInUse& ids);
  std::size_t size() const { return descriptions_.size(); }

 private:
  // A PID with a start time, because PIDs are reused.
  using Key = std::pair<std::uint32_t, std::uint64_t>;
  struct Announced {
    ProcessId id{};
    std::optional<Key> description;
    int awaited_threads = 0;  // whose program has been named, and whose own event is still to come
  };
  struct Description {
    std::optional<Process> process;  // none while only a child has named it
    std::uint64_t started_after = 0;
    std::optional<Key> parent;
    ProcessId id{};  // none until it is announced, or is found to be an ancestor
    bool announced = false;
    std::uint64_t last_use = 0;               // in `uses_`
    std::vector<ProcessId> waiting_children;  // of a process that is not described yet
  };

  void pair_up(Key announced, Key described);
  void apply(Key key);

  Catalog& catalog_;
  absl::btree_map<Key, Announced> announced_;       // by the exact start
  absl::btree_map<Key, Description> descriptions_;  // by the latest start that is possible
  std::uint64_t uses_ = 0;                          // how many descriptions there have been
};

}  // namespace iopro::link
