#include "profiler-core/analysis/delay_stats.h"

#include <algorithm>
#include <map>

#include "profiler-core/analysis/owners.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro {

void DelayStats::delay(const Delay& row) {
  if (catalog().actors[row.victim].recorder) return;
  times_[{row.victim, row.culprit.actor, row.cgroup, row.reason, row.culprit.target}] += row.time;
  if (row.reason == DelayReason::limit || is_by_another(row, catalog())) imposed_ += row.time;
}

void DelayStats::keep(IdsInUse& ids) const {
  for (const auto& [parts, time] : times_) {
    const auto& [victim, culprit, cgroup, reason, target] = parts;
    ids.keep(victim, culprit, cgroup, target);
  }
}

std::vector<DelayStats::Row> DelayStats::rank(Key key, std::size_t top) const {
  const auto name_of = [&](ActorId id, TextId cgroup) {
    if (key == Key::cgroup) return std::string(catalog().texts[cgroup]);
    const Actor& actor = catalog().actors[id];
    return id == ActorId::none
               ? ""
               : owner_name(catalog().texts[actor.program], actor.pid, Via::unknown);
  };
  std::map<std::tuple<std::string, std::string, bool, DelayReason>, std::map<PathId, Nanos>> pairs;
  for (const auto& [parts, time] : times_) {
    const auto& [victim, culprit, cgroup, reason, target] = parts;
    const Actor& delayed = catalog().actors[victim];
    const bool by_itself = key == Key::program && culprit != ActorId::none &&
                           catalog().actors[culprit].process == delayed.process;
    pairs[{name_of(victim, delayed.cgroup),
           reason == DelayReason::limit ? std::string(catalog().texts[cgroup])
                                        : name_of(culprit, cgroup),
           by_itself, reason}][catalog().final_path(target)] += time;
  }
  std::vector<Row> rows;
  for (const auto& [pair, by_path] : pairs) {
    const auto& [victim, culprit, by_itself, reason] = pair;
    Row row{victim, culprit, by_itself, reason};
    for (const auto& [path, time] : by_path) row.time += time;
    row.main_path = std::ranges::max_element(by_path, {}, [](const auto& entry) {
                      return entry.second;
                    })->first;
    rows.push_back(std::move(row));
  }
  keep_largest(rows, top, [](const Row& row) { return row.time; });
  return rows;
}

std::vector<Delay> delays_by_culprit(std::span<const Delay> delays, const Catalog& catalog) {
  std::vector<Delay> parts(delays.begin(), delays.end());
  std::ranges::stable_sort(parts, std::ranges::greater{}, &Delay::time);
  std::map<std::tuple<DelayReason, ProcessId, TextId>, std::size_t> indexes;
  std::vector<Delay> sums;
  for (const Delay& part : parts) {
    const auto [entry, is_new] = indexes.try_emplace(
        {part.reason, catalog.actors[part.culprit.actor].process, part.cgroup}, sums.size());
    if (is_new) {
      sums.push_back(part);
    } else {
      sums[entry->second].time += part.time;
    }
  }
  std::ranges::stable_sort(sums, std::ranges::greater{}, &Delay::time);
  return sums;
}

}  // namespace iopro
