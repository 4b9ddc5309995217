#include "profiler-core/sources/blktrace/lookahead.h"

#include "profiler-core/sources/blktrace/merge.h"
#include "profiler-core/sources/blktrace/sector_index.h"

namespace iopro::blktrace {
namespace {

// Pairs each completion with the newest start on the same sectors. The starts that are left over at
// the end have no completion.
class DiskLookahead {
 public:
  DiskLookahead(const TracedDisk& disk, Outcomes& outcomes)
      : disk_(disk),
        outcomes_(outcomes),
        issued_(&disk.losses, Prefer::newest),
        bios_(&disk.losses, Prefer::newest) {}

  void add(const Record& record, std::int64_t index) {
    const char letter = record.letter();
    now_ = static_cast<Nanos>(record.time);
    const std::int64_t doubtful_before = doubtful();
    if (letter == 'C') last_completion_ = now_;
    if (disk_.has_requests()) {
      if (letter == 'G' && record.bytes != 0) {
        Unissued& earlier = unissued_[request_key(record)];
        note_lost_issue(std::exchange(earlier, {now_}));
      } else if (letter == 'D') {
        unissued_.erase(request_key(record));
        start(issued_, request_key(record), record, index);
      }
      if (letter == 'C' || letter == 'R') complete_request(record);
    } else if (letter == 'Q' && record.payload != kPreflushPayload) {
      start(bios_, bio_key(record), record, index);
    } else if (letter == 'C') {
      complete_bio(record);
    }
    if (doubtful() != doubtful_before) outcomes_[index] = Outcome::doubtful;
  }

  void finish() {
    for (const auto& [key, request] : unissued_) note_lost_issue(request);
    // A request that began this late was probably still in flight when the recording ended. It has
    // lost nothing, and so counts in the queue depth.
    const Nanos in_flight_from = last_completion_ - issued_.usual_limit();
    for (const TrackedIo& io : pool_.all()) {
      if (io.record == kNone) continue;
      if (io.outcome != Outcome::ordinary) {
        outcomes_[io.record] = io.outcome;
      } else if (io.completed == 0 && (!disk_.has_requests() || io.since < in_flight_from)) {
        outcomes_[io.record] = Outcome::never_completed;
      }
    }
  }

  // Whether starts were lost. Early completions with no start are normal, as their requests began
  // before the recording, but late ones are not.
  bool lacks_starts(Nanos recording_start) const {
    return last_orphan_ - recording_start > std::max(issued_.usual_limit(), bios_.usual_limit());
  }

  std::int64_t doubtful() const { return issued_.doubtful() + bios_.doubtful(); }

 private:
  // A request that was allocated, and has no issue so far.
  struct Unissued {
    Nanos since = 0;
    std::int64_t overdue_issue = kNone;  // an older issue on these sectors, which took a completion
  };

  // Called once it is clear that this request's issue was lost. The completion that went to the
  // older request was then this one's, and the older one has none.
  void note_lost_issue(const Unissued& request) {
    if (request.overdue_issue != kNone) outcomes_[request.overdue_issue] = Outcome::never_completed;
  }

  void note_completion(std::uint64_t key, const TrackedIo* issued) {
    const auto later = unissued_.find(key);
    if (later == unissued_.end()) return;
    if (issued == nullptr) {
      note_lost_issue(later->second);
      unissued_.erase(later);
    } else if (later->second.since - issued->since > issued_.usual_limit()) {
      later->second.overdue_issue = issued->record;
    }
  }

  template <typename Index>
  void start(Index& waiting, std::uint64_t key, const Record& record, std::int64_t index) {
    TrackedIo* io = pool_.make(record);
    io->record = index;
    // An older one on the same sectors has probably lost its completion. If that still comes, the
    // older one is released and this mark goes with it.
    TrackedIo* older = waiting.add(io, key, now_);
    if (older != nullptr && older->completed == 0) older->outcome = Outcome::never_completed;
  }

  void complete_request(const Record& record) {
    TrackedIo* request = issued_.take(request_key(record), now_,
                                      [&](const TrackedIo& io) { return fit_by_size(io, record); });
    if (record.letter() == 'C') note_completion(request_key(record), request);
    if (request == nullptr) {
      if (record.bytes != 0) last_orphan_ = now_;
    } else if (record.letter() == 'C' && record.bytes < request->bytes) {
      request->record = kNone;
      issued_.add(request, cut_front(*request, record), now_);
    } else {
      pool_.release(request);
    }
  }

  void complete_bio(const Record& record) {
    const std::uint64_t key = bio_key(record);
    TrackedIo* bio =
        bios_.take(key, now_, [&](const TrackedIo& each) { return fit_whole(each, record); });
    if (bio != nullptr) {
      pool_.release(bio);
      return;
    }
    bio = bios_.covering(key, record.bytes / kSectorBytes, now_, [&](const TrackedIo& each) {
      return each.key != key || each.outcome != Outcome::ends_with_tail;
    });
    if (bio == nullptr) {
      last_orphan_ = now_;
      return;
    }
    bio->completed += record.bytes;
    if (bio->completed >= bio->bytes) {
      bios_.remove(bio);
      pool_.release(bio);
    } else if (bio->key == key) {
      bio->outcome = Outcome::ends_with_tail;
      await_other_parts(bio);
    } else if (bio->outcome == Outcome::never_completed) {
      bio->outcome = Outcome::ordinary;
    }
  }

  // md completes the parts of a split bio in any order, and device mapper only the last one.
  void await_other_parts(TrackedIo* newest) {
    constexpr std::size_t kAwaited = 4096;
    tails_.emplace_back(newest, newest->record);
    if (tails_.size() <= kAwaited) return;
    const auto [oldest, index] = tails_.front();
    tails_.pop_front();
    if (oldest->record != index) return;
    outcomes_[index] = Outcome::ends_with_tail;
    bios_.remove(oldest);
    pool_.release(oldest);
  }

  const TracedDisk& disk_;
  Outcomes& outcomes_;
  TrackedIoPool pool_;
  absl::flat_hash_map<std::uint64_t, Unissued> unissued_;
  SectorIndex issued_;
  OrderedSectorIndex bios_;
  std::deque<std::pair<TrackedIo*, std::int64_t>> tails_;
  Nanos now_ = 0;
  Nanos last_completion_ = 0;
  Nanos last_orphan_ = 0;
};

// Returns the disks on which starts are missing.
std::vector<std::uint32_t> look_ahead(Survey& survey, const OnProgress& on_progress) {
  survey.outcomes.clear();
  survey.doubtful = 0;
  std::map<std::uint32_t, DiskLookahead> disks;
  for (auto& [device, disk] : survey.disks) {
    disk.losses = Losses(disk.lost);
    if (disk.completes) disks.try_emplace(device, disk, survey.outcomes);
  }
  std::int64_t index = 0;
  merge(survey.runs, on_progress, [&](const Record& record) {
    if (const auto disk = disks.find(record.device); disk != disks.end()) {
      disk->second.add(record, index);
    }
    ++index;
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

void find_outcomes(Survey& survey, const OnProgress& on_progress) {
  const std::vector<std::uint32_t> lacking = look_ahead(survey, on_progress);
  if (lacking.empty() || survey.partial_from == kNone) return;
  // No sequence number tells what a missing file held, so any record may have been in it.
  constexpr std::int64_t kUncounted = std::int64_t{1} << 32;
  for (const std::uint32_t device : lacking) {
    survey.disks.at(device).lost.push_back({survey.partial_from, survey.end, kUncounted});
  }
  look_ahead(survey, on_progress);
}

}  // namespace iopro::blktrace
