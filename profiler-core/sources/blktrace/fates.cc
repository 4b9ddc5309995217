#include "profiler-core/sources/blktrace/fates.h"

#include "profiler-core/sources/blktrace/merge.h"
#include "profiler-core/sources/blktrace/waiting.h"

namespace iopro::blktrace {
namespace {

// Gives each completion to the newest start on its sectors, as a closing bracket goes to the last
// opening one. The starts that are left over have none.
class DiskLookahead {
 public:
  DiskLookahead(const TracedDisk& disk, Fates& fates)
      : disk_(disk),
        fates_(fates),
        issued_(&disk.losses, Prefer::newest),
        bios_(&disk.losses, Prefer::newest) {}

  void add(const Record& record, std::int64_t place) {
    const char letter = record.letter();
    now_ = static_cast<Nanos>(record.time);
    const std::int64_t doubtful_before = doubtful();
    if (letter == 'C') last_completion_ = now_;
    if (disk_.has_requests()) {
      if (letter == 'G' && record.bytes != 0) {
        Unissued& earlier = unissued_[request_key(record)];
        give_up(std::exchange(earlier, {now_}));
      } else if (letter == 'D') {
        unissued_.erase(request_key(record));
        start(issued_, request_key(record), record, place);
      }
      if (letter == 'C' || letter == 'R') answer_request(record);
    } else if (letter == 'Q' && record.payload != kPreflushPayload) {
      start(bios_, bio_key(record), record, place);
    } else if (letter == 'C') {
      answer_bio(record);
    }
    if (doubtful() != doubtful_before) fates_[place] = Fate::doubtful;
  }

  void finish() {
    for (const auto& [key, request] : unissued_) give_up(request);
    // What began this late is still in flight when the recording ends, and so counts in the depth.
    const Nanos in_flight_from = last_completion_ - issued_.usual_limit();
    for (const Piece& piece : pieces_.all()) {
      if (piece.record == kNone) continue;
      if (piece.fate != Fate::ordinary) {
        fates_[piece.record] = piece.fate;
      } else if (piece.completed == 0 && (!disk_.has_requests() || piece.since < in_flight_from)) {
        fates_[piece.record] = Fate::unanswered;
      }
    }
  }

  // Whether a completion had no start, later than those of requests from before the recording.
  bool lacks_starts(Nanos recording_start) const {
    return last_orphan_ - recording_start > std::max(issued_.usual_limit(), bios_.usual_limit());
  }

  std::int64_t doubtful() const { return issued_.doubtful() + bios_.doubtful(); }

 private:
  // A request that was allocated, and has no issue so far.
  struct Unissued {
    Nanos since = 0;
    std::int64_t overdue_twin = kNone;  // the place of an issue that was completed in the meantime
  };

  // Its issue was lost, so the completion was its own and not its twin's.
  void give_up(const Unissued& request) {
    if (request.overdue_twin != kNone) fates_[request.overdue_twin] = Fate::unanswered;
  }

  void note_completion(std::uint64_t key, const Piece* issued) {
    const auto later = unissued_.find(key);
    if (later == unissued_.end()) return;
    if (issued == nullptr) {
      give_up(later->second);
      unissued_.erase(later);
    } else if (later->second.since - issued->since > issued_.usual_limit()) {
      later->second.overdue_twin = issued->record;
    }
  }

  template <typename Pieces>
  void start(Pieces& waiting, std::uint64_t key, const Record& record, std::int64_t place) {
    Piece* piece = pieces_.make(record);
    piece->record = place;
    // If its twin is left over in the end, it is not for being the last in flight.
    Piece* twin = waiting.add(piece, key, now_);
    if (twin != nullptr && twin->completed == 0) twin->fate = Fate::unanswered;
  }

  void answer_request(const Record& record) {
    Piece* request = issued_.take(request_key(record), now_,
                                  [&](const Piece& piece) { return fit_by_size(piece, record); });
    if (record.letter() == 'C') note_completion(request_key(record), request);
    if (request == nullptr) {
      if (record.bytes != 0) last_orphan_ = now_;
    } else if (record.letter() == 'C' && record.bytes < request->bytes) {
      request->record = kNone;
      issued_.add(request, cut_front(*request, record), now_);
    } else {
      pieces_.release(request);
    }
  }

  void answer_bio(const Record& record) {
    const std::uint64_t key = bio_key(record);
    Piece* bio = bios_.take(key, now_, [&](const Piece& each) { return fit_whole(each, record); });
    if (bio != nullptr) {
      pieces_.release(bio);
      return;
    }
    bio = bios_.covering(key, record.bytes / kSectorBytes, now_, [&](const Piece& each) {
      return each.key != key || each.fate != Fate::ends_with_tail;
    });
    if (bio == nullptr) {
      last_orphan_ = now_;
      return;
    }
    bio->completed += record.bytes;
    if (bio->completed >= bio->bytes) {
      bios_.remove(bio);
      pieces_.release(bio);
    } else if (bio->key == key) {
      bio->fate = Fate::ends_with_tail;
      await_other_parts(bio);
    } else if (bio->fate == Fate::unanswered) {
      bio->fate = Fate::ordinary;
    }
  }

  // md completes the parts of a split bio in any order, and device mapper only the last one.
  void await_other_parts(Piece* newest) {
    constexpr std::size_t kAwaited = 4096;
    tails_.emplace_back(newest, newest->record);
    if (tails_.size() <= kAwaited) return;
    const auto [oldest, place] = tails_.front();
    tails_.pop_front();
    if (oldest->record != place) return;
    fates_[place] = Fate::ends_with_tail;
    bios_.remove(oldest);
    pieces_.release(oldest);
  }

  const TracedDisk& disk_;
  Fates& fates_;
  PiecePool pieces_;
  absl::flat_hash_map<std::uint64_t, Unissued> unissued_;
  Waiting issued_;
  OrderedWaiting bios_;
  std::deque<std::pair<Piece*, std::int64_t>> tails_;
  Nanos now_ = 0;
  Nanos last_completion_ = 0;
  Nanos last_orphan_ = 0;
};

// Returns the disks on which starts are missing.
std::vector<std::uint32_t> look_ahead(Survey& survey, const Advance& advance) {
  survey.fates.clear();
  survey.doubtful = 0;
  std::map<std::uint32_t, DiskLookahead> disks;
  for (auto& [device, disk] : survey.disks) {
    disk.losses = Losses(disk.lost);
    if (disk.completes) disks.try_emplace(device, disk, survey.fates);
  }
  std::int64_t place = 0;
  merge(survey.runs, advance, [&](const Record& record) {
    if (const auto disk = disks.find(record.device); disk != disks.end()) {
      disk->second.add(record, place);
    }
    ++place;
  });
  std::vector<std::uint32_t> lacking;
  for (auto& [device, disk] : disks) {
    disk.finish();
    survey.doubtful += disk.doubtful();
    if (disk.lacks_starts(survey.start)) lacking.push_back(device);
  }
  return lacking;
}

}  // namespace

void find_fates(Survey& survey, const Advance& advance) {
  const std::vector<std::uint32_t> lacking = look_ahead(survey, advance);
  if (lacking.empty() || survey.partial_from == kNone) return;
  // No sequence number tells what a missing file held, so any record may have been in it.
  constexpr std::int64_t kUncounted = std::int64_t{1} << 32;
  for (const std::uint32_t device : lacking) {
    survey.disks.at(device).lost.push_back({survey.partial_from, survey.end, kUncounted});
  }
  look_ahead(survey, advance);
}

}  // namespace iopro::blktrace
