// The bios and requests of a disk that wait for their next record. blktrace gives them no IDs, so
// they are found by sector, and several may share one.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>

#include "profiler-core/model/units.h"

namespace iopro::blktrace {

// A bio, and once it has been given one, the request that bears its ID.
struct Piece {
  enum class State : std::uint8_t { queued, merged, request };

  std::uint32_t id = 0;
  std::uint32_t tid = 0;
  std::uint64_t key = 0;
  std::uint64_t sector = 0;
  std::uint32_t bytes = 0;
  std::uint32_t unfinished = 1;  // itself, and those split from it
  Nanos since = 0;
  BioId bio{};
  RequestId request{};
  Piece* split_from = nullptr;
  Piece* next_member = nullptr;  // of the same request
  State state = State::queued;
  IoFlags flags = 0;
  bool inserted = false;
  bool in_flush_sequence = false;
};

// How well a piece suits a record.
enum class Fit : std::uint8_t { none, poor, fair, good, exact };

// Mostly one piece. They are in the order in which they came.
using Twins = absl::InlinedVector<Piece*, 2>;

template <typename Map>
class BasicWaiting {
 public:
  void add(Piece* piece, std::uint64_t key, Nanos now) {
    piece->key = key;
    piece->since = now;
    Twins& twins = map_[key];
    if (twins.size() == kMostTwins) twins.erase(twins.begin());
    twins.push_back(piece);
  }

  // The latest piece that fits at all, which stays.
  template <typename Fits>
  Piece* newest(std::uint64_t key, Fits fits) const {
    const auto entry = map_.find(key);
    if (entry == map_.end()) return nullptr;
    const auto found = std::find_if(entry->second.rbegin(), entry->second.rend(),
                                    [&](const Piece* piece) { return fits(*piece); });
    return found == entry->second.rend() ? nullptr : *found;
  }

  // Removes the piece that fits best. Of equals it is the oldest, unless that one had long been
  // overdue when its twin came: then its own record was lost, and it must not take another's.
  template <typename Rate>
  Piece* take(std::uint64_t key, Nanos now, Rate rate) {
    const auto entry = map_.find(key);
    if (entry == map_.end()) return nullptr;
    Twins& twins = entry->second;
    auto best = twins.end();
    Fit best_fit = Fit::none;
    int equals = 0;
    for (auto twin = twins.begin(); twin != twins.end(); ++twin) {
      const Fit fit = rate(**twin);
      if (fit == Fit::none || fit < best_fit) continue;
      equals = fit == best_fit ? equals + 1 : 0;
      if (fit > best_fit || (*twin)->since - (*best)->since > patience()) best = twin;
      best_fit = fit;
    }
    if (best == twins.end()) return nullptr;
    Piece* piece = *best;
    ambiguous_ += equals != 0 ? 1 : 0;
    if (twins.size() == 1) {
      longest_wait_ = std::max(longest_wait_, now - piece->since);
      ++sure_waits_;
      map_.erase(entry);
    } else {
      twins.erase(best);
    }
    return piece;
  }

  void remove(const Piece* piece) {
    take(piece->key, piece->since,
         [&](const Piece& each) { return &each == piece ? Fit::exact : Fit::none; });
  }

  const Map& entries() const { return map_; }
  // How often there was more than one piece to choose from.
  std::int64_t ambiguous() const { return ambiguous_; }

 private:
  static constexpr std::size_t kMostTwins = 1024;

  Nanos patience() const {
    constexpr Nanos kAtFirst = 1'000'000'000;
    constexpr std::int64_t kEnoughWaits = 16;
    constexpr Nanos kMargin = 8;
    const Nanos learned = kMargin * std::min(longest_wait_, 3600 * kAtFirst);
    return sure_waits_ < kEnoughWaits ? std::max(learned, kAtFirst) : learned;
  }

  Map map_;
  Nanos longest_wait_ = 0;
  std::int64_t sure_waits_ = 0;
  std::int64_t ambiguous_ = 0;
};

using Waiting = BasicWaiting<absl::flat_hash_map<std::uint64_t, Twins>>;
using OrderedWaiting = BasicWaiting<absl::btree_map<std::uint64_t, Twins>>;

}  // namespace iopro::blktrace
