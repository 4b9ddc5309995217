// The bios and requests of a disk that wait for their next record. blktrace gives them no IDs, so
// they are found by sector, and several may share one.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>

#include "profiler-core/sources/blktrace/losses.h"
#include "profiler-core/sources/blktrace/piece.h"
#include "profiler-core/sources/blktrace/usual_wait.h"

namespace iopro::blktrace {

// Mostly one piece. They are in the order in which they came.
using Twins = absl::InlinedVector<Piece*, 2>;

// Which of the twins that fit equally well is taken.
enum class Prefer : std::uint8_t {
  oldest,  // unless it was already overdue when its twin came: it is stalled, or its record lost
  newest,
};

template <typename Map>
class BasicWaiting {
 public:
  // With `losses`, a piece is not found if its long wait could be made up by lost records.
  explicit BasicWaiting(const Losses* losses = nullptr, Prefer prefer = Prefer::oldest)
      : losses_(losses), prefer_(prefer) {}

  // Returns the twin that came last before it, if there is one.
  Piece* add(Piece* piece, std::uint64_t key, Nanos now) {
    piece->key = key;
    piece->since = now;
    Twins& twins = map_[key];
    if (twins.size() == kMostTwins) twins.erase(twins.begin());
    twins.push_back(piece);
    return twins.size() == 1 ? nullptr : twins[twins.size() - 2];
  }

  // The latest piece that fits at all, which stays.
  template <typename Fits>
  Piece* newest(std::uint64_t key, Nanos now, Fits fits) const {
    const auto entry = map_.find(key);
    return entry == map_.end() ? nullptr : newest_of(entry->second, now, fits);
  }

  // The same, of the bios that hold the `sectors` before `end_key`. For keys by bio_key().
  template <typename Fits>
  Piece* covering(std::uint64_t end_key, std::uint64_t sectors, Nanos now, Fits fits) const {
    constexpr int kMostOverlapping = 64;
    const auto covers = [&](const Piece& bio) {
      return bio.key - end_key + sectors <= bio.bytes / kSectorBytes && fits(bio);
    };
    auto entry = map_.lower_bound(end_key);
    for (int tried = 0; entry != map_.end() && tried < kMostOverlapping; ++entry, ++tried) {
      if (Piece* bio = newest_of(entry->second, now, covers)) return bio;
    }
    return nullptr;
  }

  // Removes the piece that fits best. If that is a doubtful one, it is dropped and not returned.
  // `extra_wait` is how much longer than usual the piece can be expected to have waited.
  template <typename Rate>
  Piece* take(std::uint64_t key, Nanos now, Rate rate, Nanos extra_wait = 0) {
    const auto entry = map_.find(key);
    if (entry == map_.end()) return nullptr;
    Twins& twins = entry->second;
    const bool alone = twins.size() == 1;
    const Nanos patience = alone || prefer_ == Prefer::newest ? -1 : usual_.limit();
    Piece* best = nullptr;
    const Piece* doubted = nullptr;
    Fit best_fit = Fit::none;
    int equals = 0;
    for (Piece* twin : twins) {
      const Fit fit = rate(*twin);
      if (fit == Fit::none || fit < best_fit) continue;
      if (is_doubtful(*twin, now, extra_wait)) {
        doubted = twin;
        continue;
      }
      equals = fit == best_fit ? equals + 1 : 0;
      if (fit > best_fit || twin->since - best->since > patience) best = twin;
      best_fit = fit;
    }
    if (best == nullptr) {
      if (doubted == nullptr) return nullptr;
      ++doubtful_;
      // If most waits are this long, then that is what is usual.
      usual_.add(now - doubted->since, false);
      erase(entry, doubted);
      return nullptr;
    }
    ambiguous_ += equals != 0 ? 1 : 0;
    usual_.add(now - best->since,
               equals == 0 && extra_wait == 0 && hidden_wait(*best, now) == kNone);
    erase(entry, best);
    return best;
  }

  void remove(const Piece* piece) {
    if (const auto entry = map_.find(piece->key); entry != map_.end()) erase(entry, piece);
  }

  Nanos usual_limit() const { return usual_.limit(); }
  // How often there was more than one piece to choose from.
  std::int64_t ambiguous() const { return ambiguous_; }
  // How often the only pieces that fitted had waits that lost records could have made up.
  std::int64_t doubtful() const { return doubtful_; }

 private:
  static constexpr std::size_t kMostTwins = 1024;

  Nanos hidden_wait(const Piece& piece, Nanos now) const {
    return losses_ == nullptr ? kNone : losses_->hidden_wait(piece.since, now);
  }

  // Whether its wait is unusually long, and two usual ones with lost records would look the same.
  bool is_doubtful(const Piece& piece, Nanos now, Nanos extra_wait = 0) const {
    const Nanos hidden = hidden_wait(piece, now);
    if (hidden == kNone) return false;
    const Nanos wait = now - piece.since;
    const Nanos limit = usual_.limit() + extra_wait;
    return wait > limit && hidden <= std::min(2 * limit, wait / 4);
  }

  template <typename Fits>
  Piece* newest_of(const Twins& twins, Nanos now, Fits fits) const {
    const auto found =
        std::find_if(twins.rbegin(), twins.rend(), [&](const Piece* each) { return fits(*each); });
    return found == twins.rend() || is_doubtful(**found, now) ? nullptr : *found;
  }

  void erase(typename Map::iterator entry, const Piece* piece) {
    Twins& twins = entry->second;
    twins.erase(std::remove(twins.begin(), twins.end(), piece), twins.end());
    if (twins.empty()) map_.erase(entry);
  }

  Map map_;
  const Losses* losses_;
  Prefer prefer_;
  UsualWait usual_;
  std::int64_t ambiguous_ = 0;
  std::int64_t doubtful_ = 0;
};

using Waiting = BasicWaiting<absl::flat_hash_map<std::uint64_t, Twins>>;
using OrderedWaiting = BasicWaiting<absl::btree_map<std::uint64_t, Twins>>;

}  // namespace iopro::blktrace
