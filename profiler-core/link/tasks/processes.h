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

  // Called for each THREAD event, of which `actor` has been made.
  ProcessId announce(const iopro_thread& thread, const Actor& actor);
  void describe(const Event& event);

 private:
  // A PID with a start time, because PIDs are reused.
  using Key = std::pair<std::uint32_t, std::uint64_t>;
  struct Announced {
    ProcessId id{};
    std::optional<Key> description;
  };
  struct Description {
    std::optional<Process> process;  // none while only a child has named it
    std::uint64_t started_after = 0;
    std::optional<Key> parent;
    ProcessId id{};  // none until it is announced, or is found to be an ancestor
    bool announced = false;
    std::vector<ProcessId> waiting_children;  // of a process that is not described yet
  };

  void pair_up(Key announced, Key described);
  void apply(Key key);

  Catalog& catalog_;
  absl::btree_map<Key, Announced> announced_;       // by the exact start
  absl::btree_map<Key, Description> descriptions_;  // by the latest start that is possible
};

}  // namespace iopro::link
