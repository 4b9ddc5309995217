#include "profiler-core/analysis/delay_stats.h"

#include <algorithm>
#include <map>

#include "profiler-core/analysis/owners.h"
#include "profiler-core/analysis/ranking.h"

namespace iopro {

void DelayStats::delay(const Delay& row) {
  const Actor& victim = catalog().actors[row.victim];
  if (victim.recorder) return;
  const Actor& culprit = catalog().actors[row.culprit.actor];
  const auto party = [](const Actor& actor, TextId cgroup) {
    return Party{actor.program, actor.program == TextId::none ? actor.pid : 0, cgroup};
  };
  const bool has_culprit = row.culprit.actor != ActorId::none;
  const bool by_another = is_by_another(row, catalog());
  times_[{party(victim, victim.cgroup), party(culprit, row.cgroup), row.culprit.target, row.reason,
          row.victim != ActorId::none, has_culprit, has_culprit && !by_another}] += row.time;
  if (row.reason == DelayReason::limit || by_another) imposed_ += row.time;
}

void DelayStats::keep(IdsInUse& ids) const {
  for (const auto& [key, time] : times_) {
    ids.keep(key.victim.program, key.victim.cgroup, key.culprit.program, key.culprit.cgroup,
             key.target);
  }
}

std::vector<DelayStats::Row> DelayStats::rank(Key key, std::size_t top) const {
  const auto name_of = [&](const Party& party, bool is_known, bool by_cgroup) {
    if (by_cgroup || key == Key::cgroup) return std::string(catalog().texts[party.cgroup]);
    return is_known ? owner_name(catalog().texts[party.program], party.pid, Via::unknown) : "";
  };
  using TimeByPath = absl::flat_hash_map<PathId, Nanos>;
  std::map<std::tuple<std::string, std::string, bool, DelayReason>, TimeByPath> pairs;
  // A pair of parties has an entry for each file, and its names are put together only once.
  absl::flat_hash_map<Pairing, TimeByPath*> by_parties;
  for (const auto& [each, time] : times_) {
    Pairing parties = each;
    parties.target = {};
    TimeByPath*& by_path = by_parties[parties];
    if (by_path == nullptr) {
      by_path = &pairs[{name_of(each.victim, each.has_victim, false),
                        name_of(each.culprit, each.has_culprit, each.reason == DelayReason::limit),
                        key == Key::program && each.by_itself, each.reason}];
    }
    (*by_path)[catalog().final_path(each.target)] += time;
  }
  std::vector<Row> rows;
  for (const auto& [pair, by_path] : pairs) {
    const auto& [victim, culprit, by_itself, reason] = pair;
    Row row{victim, culprit, by_itself, reason};
    for (const auto& [path, time] : by_path) row.time += time;
    row.main_path = std::ranges::min_element(by_path, {}, [](const auto& entry) {
                      return std::pair(-entry.second, entry.first);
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
