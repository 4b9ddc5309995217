// Bounds the size of a table of sums without changing its totals.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

namespace iopro {

// Moves the lightest entries to the coarser keys that `coarsen` gives, until at most `most` are
// left or no key can get coarser. Entries need weight() and +=, and keys an order, which settles
// ties so that the result is the same in every run. Returns how many rounds that took.
template <typename Map, typename Coarsen>
int fold_lightest(Map& entries, std::size_t most, Coarsen coarsen) {
  using Key = typename Map::key_type;
  using Entry = typename Map::mapped_type;
  using Rank = std::pair<decltype(Entry().weight()), typename Map::iterator>;
  std::vector<Rank> ranks;
  std::vector<std::pair<Key, Entry>> moved;
  int rounds = 0;
  for (; entries.size() > most; ++rounds) {
    ranks.clear();
    for (auto entry = entries.begin(); entry != entries.end(); ++entry) {
      ranks.emplace_back(entry->second.weight(), entry);
    }
    const auto first_light = ranks.begin() + static_cast<std::ptrdiff_t>(most / 2);
    std::ranges::nth_element(ranks, first_light, [](const Rank& a, const Rank& b) {
      return a.first != b.first ? a.first > b.first : a.second->first < b.second->first;
    });
    moved.clear();
    for (auto rank = first_light; rank != ranks.end(); ++rank) {
      Key coarser = coarsen(rank->second->first);
      if (coarser == rank->second->first) continue;
      moved.emplace_back(std::move(coarser), std::move(rank->second->second));
      entries.erase(rank->second);
    }
    if (moved.empty()) break;
    for (auto& [key, entry] : moved) entries[std::move(key)] += entry;
  }
  return rounds;
}

}  // namespace iopro
