// Who delayed whom, and by how much.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "profiler-core/analysis/aggregator.h"

namespace iopro {

// Whether the culprit is known, and is not the delayed call's own process.
inline bool is_by_another(const Delay& delay, const Catalog& catalog) {
  return delay.culprit.actor != ActorId::none &&
         catalog.actors[delay.culprit.actor].process != catalog.actors[delay.victim].process;
}

class DelayStats final : public Aggregator {
 public:
  enum class Key : std::uint8_t { program, cgroup };
  struct Row {
    std::string victim;
    std::string culprit;     // empty if it is not known. For a cgroup's limit it is that cgroup
    bool by_itself = false;  // the culprit was the delayed process
    DelayReason reason{};
    Nanos time = 0;
    PathId main_path{};  // the culprit's file that most of the time was for
  };

  void delay(const Delay& row) override;
  Ignores ignores() const override { return kIgnoreWaits; }
  bool can_run_in_background() const override { return true; }
  bool can_forget() const override { return true; }
  void keep(IdsInUse& ids) const override;

  // The `top` longest, the longest first.
  std::vector<Row> rank(Key key, std::size_t top) const;
  // What other processes and cgroups' limits cost.
  Nanos imposed() const { return imposed_; }

 private:
  void clear() override { *this = {}; }

  // All that rank() needs of a thread. A crowd of processes with one name makes one entry.
  struct Party {
    TextId program{};
    std::uint32_t pid = 0;  // only if it has no name
    TextId cgroup{};
    bool operator==(const Party&) const = default;
  };
  struct Pairing {
    Party victim;
    Party culprit;
    Target target;
    DelayReason reason{};
    bool has_victim = false;
    bool has_culprit = false;
    bool by_itself = false;
    bool operator==(const Pairing&) const = default;

    template <typename Hash>
    friend Hash AbslHashValue(Hash hash,
                              const Pairing& key) {  // NOLINT(readability-identifier-naming)
      const auto both = [](auto a, auto b) { return std::uint64_t{a} << 32 | b; };
      return Hash::combine(std::move(hash),
                           both(raw(key.victim.program) + key.victim.pid,
                                raw(key.culprit.program) + key.culprit.pid),
                           both(raw(key.victim.cgroup), raw(key.culprit.cgroup)),
                           both(raw(key.target.file), raw(key.target.path)));
    }
  };

  absl::flat_hash_map<Pairing, Nanos> times_;
  Nanos imposed_ = 0;
};

// Adds up one call's delays for each reason and culprit process. Each sum has the thread and the
// file of its largest part. The longest comes first.
std::vector<Delay> delays_by_culprit(std::span<const Delay> delays, const Catalog& catalog);

}  // namespace iopro
