// The bios and requests of a disk that wait for their next record. blktrace gives them no IDs, so
// they are found by sector, and several may share one.
#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/flat_hash_map.h>
#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <cstdint>

#include "profiler-core/sources/blktrace/losses.h"
#include "profiler-core/sources/blktrace/tracked_io.h"
#include "profiler-core/sources/blktrace/usual_wait.h"

namespace iopro::blktrace {

// The I/Os that have one key, oldest first. There is seldom more than one.
using SameKey = absl::InlinedVector<TrackedIo*, 2>;

// Which is taken, if several fit equally well.
enum class Prefer : std::uint8_t {
  oldest,  // unless it was already overdue when the next came, and so is stalled or lost
  newest,
};

template <typename Map>
class BasicSectorIndex {
 public:
  // With `losses`, an I/O is not found if its long wait could be made up by lost records.
  explicit BasicSectorIndex(const Losses* losses = nullptr, Prefer prefer = Prefer::oldest)
      : losses_(losses), prefer_(prefer) {}

  // Returns the latest one that already had this key, if there is one.
  TrackedIo* add(TrackedIo* io, std::uint64_t key, Nanos now) {
    io->key = key;
    io->since = now;
    SameKey& same_key = map_[key];
    if (same_key.size() == kMostWithOneKey) same_key.erase(same_key.begin());
    same_key.push_back(io);
    return same_key.size() == 1 ? nullptr : same_key[same_key.size() - 2];
  }

  // The latest I/O that fits at all. It is not removed.
  template <typename Fits>
  TrackedIo* newest(std::uint64_t key, Nanos now, Fits fits) const {
    const auto entry = map_.find(key);
    return entry == map_.end() ? nullptr : newest_of(entry->second, now, fits);
  }

  // The same, of the bios that hold the `sectors` before `end_key`. For keys by bio_key().
  template <typename Fits>
  TrackedIo* covering(std::uint64_t end_key, std::uint64_t sectors, Nanos now, Fits fits) const {
    constexpr int kMostOverlapping = 64;
    const auto covers = [&](const TrackedIo& bio) {
      return bio.key - end_key + sectors <= bio.bytes / kSectorBytes && fits(bio);
    };
    auto entry = map_.lower_bound(end_key);
    for (int tried = 0; entry != map_.end() && tried < kMostOverlapping; ++entry, ++tried) {
      if (TrackedIo* bio = newest_of(entry->second, now, covers)) return bio;
    }
    return nullptr;
  }

  // Removes the I/O that fits best. If that is a doubtful one, it is dropped and not returned.
  // `extra_wait` is how much longer than usual the I/O can be expected to have waited.
  template <typename Rate>
  TrackedIo* take(std::uint64_t key, Nanos now, Rate rate, Nanos extra_wait = 0) {
    const auto entry = map_.find(key);
    if (entry == map_.end()) return nullptr;
    SameKey& same_key = entry->second;
    const bool alone = same_key.size() == 1;
    const Nanos overdue_after = alone || prefer_ == Prefer::newest ? -1 : usual_.limit();
    TrackedIo* best = nullptr;
    const TrackedIo* doubted = nullptr;
    Fit best_fit = Fit::none;
    int equals = 0;
    for (TrackedIo* candidate : same_key) {
      const Fit fit = rate(*candidate);
      if (fit == Fit::none || fit < best_fit) continue;
      if (is_doubtful(*candidate, now, extra_wait)) {
        doubted = candidate;
        continue;
      }
      equals = fit == best_fit ? equals + 1 : 0;
      if (fit > best_fit || candidate->since - best->since > overdue_after) best = candidate;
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

  void remove(const TrackedIo* io) {
    if (const auto entry = map_.find(io->key); entry != map_.end()) erase(entry, io);
  }

  Nanos usual_limit() const { return usual_.limit(); }
  // How often there was more than one I/O to choose from.
  std::int64_t ambiguous() const { return ambiguous_; }
  // How often the only I/Os that fitted had waits that lost records could have made up.
  std::int64_t doubtful() const { return doubtful_; }

 private:
  static constexpr std::size_t kMostWithOneKey = 1024;

  Nanos hidden_wait(const TrackedIo& io, Nanos now) const {
    return losses_ == nullptr ? kNone : losses_->hidden_wait(io.since, now);
  }

  // Whether its wait is unusually long, and two usual ones with lost records would look the same.
  bool is_doubtful(const TrackedIo& io, Nanos now, Nanos extra_wait = 0) const {
    const Nanos hidden = hidden_wait(io, now);
    if (hidden == kNone) return false;
    const Nanos wait = now - io.since;
    const Nanos limit = usual_.limit() + extra_wait;
    return wait > limit && hidden <= std::min(2 * limit, wait / 4);
  }

  template <typename Fits>
  TrackedIo* newest_of(const SameKey& same_key, Nanos now, Fits fits) const {
    const auto found = std::find_if(same_key.rbegin(), same_key.rend(),
                                    [&](const TrackedIo* each) { return fits(*each); });
    return found == same_key.rend() || is_doubtful(**found, now) ? nullptr : *found;
  }

  void erase(typename Map::iterator entry, const TrackedIo* io) {
    SameKey& same_key = entry->second;
    same_key.erase(std::remove(same_key.begin(), same_key.end(), io), same_key.end());
    if (same_key.empty()) map_.erase(entry);
  }

  Map map_;
  const Losses* losses_;
  Prefer prefer_;
  UsualWait usual_;
  std::int64_t ambiguous_ = 0;
  std::int64_t doubtful_ = 0;
};

using SectorIndex = BasicSectorIndex<absl::flat_hash_map<std::uint64_t, SameKey>>;
using OrderedSectorIndex = BasicSectorIndex<absl::btree_map<std::uint64_t, SameKey>>;

}  // namespace iopro::blktrace
