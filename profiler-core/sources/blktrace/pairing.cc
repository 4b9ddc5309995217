#include "profiler-core/sources/blktrace/pairing.h"

#include <algorithm>
#include <array>

namespace iopro::blktrace {
namespace {

using State = TrackedIo::State;

bool any_io(const TrackedIo& /*io*/) { return true; }

unsigned error_index(const Record& record) {
  if (record.error == 0) return 0;
  constexpr auto kErrnos = std::to_array<int>(IOPRO_ERRNOS);
  const auto* found = std::ranges::find(kErrnos, -static_cast<std::int16_t>(record.error));
  return found == kErrnos.end() ? 1 : found - kErrnos.begin();
}

}  // namespace

Pairing::Pairing(const Survey& survey, LinkerInput& linker)
    : linker_(linker), outcomes_(survey.outcomes) {
  for (const auto& [device, traced] : survey.disks) disks_.try_emplace(device, traced);
}

void Pairing::add(const Record& record) {
  if (disk_ == nullptr || record.device != device_) {
    device_ = record.device;
    disk_ = &disks_.at(device_);
  }
  now_ = static_cast<Nanos>(record.time);
  linker_.set_time(record);
  // An I/O that has just been freed is still readable.
  const TrackedIo* io = step(record);
  linker_.action(record, io == nullptr ? BioId::none : io->bio,
                 io == nullptr ? RequestId::none : io->request);
  ++record_index_;
}

const TrackedIo* Pairing::step(const Record& record) {
  const char letter = record.letter();
  if (letter == 'A') return remap(record);
  if (letter == 'Q') return queue(record);
  if (!disk_->traced->has_requests()) return letter == 'C' ? complete_bio(record) : nullptr;
  switch (letter) {
    case 'X':
      return split(record);
    case 'G':
      return allocate(record);
    case 'M':
    case 'F':
      return merge(record);
    case 'I':
      return insert(record);
    case 'D':
      return issue(record);
    case 'R':
      return requeue(record);
    case 'C':
      return complete(record);
    default:
      return nullptr;
  }
}

const TrackedIo* Pairing::remap(const Record& record) {
  const Remap from = record.remap();
  Origin& origin = disk_->origins[record.pid];
  if (origin.sector != from.from_sector && origin.sector != record.sector) origin = {};
  origin.sector = record.sector;
  if (disk_->traced->partitions.contains(from.from_device)) origin.partition = from.from_device;
  if (!disk_->traced->uppers.contains(from.from_device) || record.bytes == 0) return nullptr;

  const TrackedIo* parent =
      disks_.at(from.from_device)
          .queued_bios.covering(key_at(record, from.from_sector + 1), 1, now_, any_io);
  if (parent != nullptr) {
    origin.parent = parent->id;
    origin.parent_sector = from.from_sector;
  }
  return parent;
}

const TrackedIo* Pairing::queue(const Record& record) {
  if (record.payload == kPreflushPayload) {
    disk_->preflush_next = true;
    return nullptr;
  }
  Record whole = record;
  if (std::exchange(disk_->preflush_next, false)) whole.action |= category(BLK_TC_FLUSH);

  Origin origin;
  if (!disk_->origins.empty()) {
    const auto noted = disk_->origins.extract(record.pid);
    if (noted && noted.mapped().sector == record.sector) origin = noted.mapped();
  }
  TrackedIo* bio = new_io(whole);
  bio->bio = next(last_bio_);
  linker_.switch_to(record.pid);
  if (origin.parent != 0) {
    linker_.event(IOPRO_EV_BIO_LINK, iopro_bio_link{bio->id, origin.parent, origin.parent_sector},
                  IOPRO_LINK_CLONE);
  }
  linker_.event(IOPRO_EV_BIO,
                iopro_bio{bio->id, origin.partition != 0 ? origin.partition : device_,
                          record.sector, record.bytes, operation_of(whole)},
                IOPRO_BIO_REMAPPED);
  if (disk_->traced->has_requests()) {
    disk_->pending.add(bio, key_at(record, record.sector), now_);
  } else {
    bio->outcome = outcome_of_this_record();
    disk_->queued_bios.add(bio, bio_key(record), now_);
    if (!disk_->traced->completes) retire_oldest(bio);
  }
  return bio;
}

// A bio that will never be seen to end is kept only as long as a disk beneath may refer to it.
void Pairing::retire_oldest(TrackedIo* newest) {
  constexpr std::size_t kKept = 4096;
  disk_->without_completions.push_back(newest);
  if (disk_->without_completions.size() <= kKept) return;
  disk_->queued_bios.remove(disk_->without_completions.front());
  end_bios(disk_->without_completions.front(), 0);
  disk_->without_completions.pop_front();
}

// The thread that queues a bio also gets its request, unless the bio was throttled in between. So
// that thread's own bios are tried first.
TrackedIo* Pairing::queued_bio(const Record& record) const {
  const std::uint64_t key = key_at(record, record.sector);
  const auto fits = [&](const TrackedIo& io) {
    return io.state == State::queued &&
           (record.letter() == 'X' ? io.bytes >= record.bytes : io.bytes == record.bytes);
  };
  TrackedIo* own = disk_->pending.newest(
      key, now_, [&](const TrackedIo& io) { return io.tid == record.pid && fits(io); });
  return own != nullptr ? own : disk_->pending.newest(key, now_, fits);
}

const TrackedIo* Pairing::split(const Record& record) {
  TrackedIo* rest = queued_bio(record);
  const std::uint64_t sectors = record.number() - record.sector;
  if (rest == nullptr || sectors == 0 || sectors >= rest->bytes / kSectorBytes) return rest;
  disk_->pending.remove(rest);
  TrackedIo* front = new_io(record);
  front->bytes = sectors * kSectorBytes;
  front->bio = next(last_bio_);
  front->split_from = rest;
  ++rest->unfinished;
  rest->sector += sectors;
  rest->bytes -= front->bytes;
  linker_.switch_to(record.pid);
  linker_.event(IOPRO_EV_BIO_LINK, iopro_bio_link{front->id, rest->id, front->bytes},
                IOPRO_LINK_SPLIT);
  disk_->pending.add(front, key_at(record, front->sector), now_);
  disk_->pending.add(rest, key_at(record, rest->sector), now_);
  return rest;
}

const TrackedIo* Pairing::allocate(const Record& record) {
  TrackedIo* bio = queued_bio(record);
  if (bio == nullptr) return nullptr;
  make_request(*bio);
  if ((bio->flags & kPreflush) != 0) disk_->want_flush.push_back(bio->id);
  if (bio->bytes == 0) {
    disk_->pending.remove(bio);
    disk_->flushing.add(bio, bio->key, now_);
  }
  return bio;
}

// A merge record does not name the request. That is worked out at the issue, whose record has the
// request's whole extent.
const TrackedIo* Pairing::merge(const Record& record) {
  TrackedIo* bio = record.has(BLK_TC_FS) ? nullptr : queued_bio(record);
  if (bio == nullptr) {
    return disk_->pending.newest(key_at(record, record.sector), now_, any_io);
  }
  bio->state = State::merged;
  return bio;
}

const TrackedIo* Pairing::insert(const Record& record) {
  std::uint64_t sector = record.sector;
  const std::uint64_t end = sector_after(record.sector, record.bytes);
  while (sector < end) {
    const std::uint64_t key = key_at(record, sector);
    if (TrackedIo* request = disk_->pending.newest(key, now_, [](const TrackedIo& io) {
          return io.state == State::request && !io.inserted;
        })) {
      request->inserted = true;
      linker_.event(IOPRO_EV_INSERT, iopro_id{request->id});
      return request;
    }
    const TrackedIo* in_front = disk_->pending.newest(key, now_, [](const TrackedIo& io) {
      return io.state == State::merged && io.bytes >= kSectorBytes;
    });
    if (in_front == nullptr) break;
    sector = sector_after(sector, in_front->bytes);
  }
  return nullptr;
}

// Makes one request of the pending I/Os that cover the record's extent, if there are any.
TrackedIo* Pairing::assemble(const Record& record) {
  members_.clear();
  // If the issue was lost, the bios have also waited for as long as the disk took.
  const bool issue_lost = record.letter() == 'C' && disk_->traced->issues;
  const Nanos extra_wait = issue_lost ? disk_->issued.usual_limit() : 0;
  std::uint32_t covered = 0;
  while (covered < record.bytes) {
    const std::uint32_t left = record.bytes - covered;
    const auto rate = [&](const TrackedIo& io) {
      if (io.bytes == 0 || io.bytes > left) return Fit::none;
      if (io.state == State::queued) return Fit::poor;
      if ((io.state == State::request) != members_.empty()) return Fit::fair;
      return io.bytes == left ? Fit::exact : Fit::good;
    };
    TrackedIo* member = disk_->pending.take(key_at(record, sector_after(record.sector, covered)),
                                            now_, rate, extra_wait);
    if (member == nullptr) break;
    members_.push_back(member);
    covered += member->bytes;
  }
  if (members_.empty()) return nullptr;

  auto first = std::ranges::find(members_, State::request, &TrackedIo::state);
  if (first == members_.end()) first = members_.begin();
  TrackedIo& request = **first;
  if (request.state != State::request) make_request(request);
  for (auto member = first; member != members_.begin();)
    join(request, **--member, IOPRO_JOIN_FRONT);
  for (auto member = first + 1; member != members_.end(); ++member) {
    join(request, **member,
         (*member)->state == State::request ? IOPRO_JOIN_REQUEST : IOPRO_JOIN_BACK);
  }
  if (covered < record.bytes) {
    ++unpaired_;
    linker_.event(IOPRO_EV_JOIN, iopro_pair{request.id, record.bytes - covered}, IOPRO_JOIN_UNSEEN);
  }
  request.sector = record.sector;
  request.bytes = record.bytes;
  return &request;
}

// Where requeues were not recorded, one shows only as a second issue with no completion between.
TrackedIo* Pairing::reissued_request(const Record& record) {
  constexpr Nanos kLongestRetry = 1'000'000'000;
  const TracedDisk& traced = *disk_->traced;
  // For this to be a different request, the first one's completion must have been lost, and the
  // second one's queueing too.
  const std::int64_t needed = traced.queues && record.bytes != 0 ? 2 : 1;
  TrackedIo* request = disk_->never_completed.newest(
      request_key(record), now_, [&](const TrackedIo& io) { return io.bytes == record.bytes; });
  if (request == nullptr || now_ - request->since > kLongestRetry ||
      traced.losses.records_between(request->since, now_) >= needed) {
    return nullptr;
  }
  disk_->never_completed.remove(request);
  ++reissued_;
  return request;
}

// A flush, a passthrough command, or a request whose bios were not traced.
TrackedIo* Pairing::unseen_request(const Record& record) {
  const IoType type = record.type();
  if (type != IoType::flush && type != IoType::passthrough && disk_->traced->queues) ++unpaired_;
  TrackedIo* request = new_io(record);
  request->state = State::request;
  request->request = next(last_request_);
  // Whoever was on the CPU at a completion, or sent off the flush of others, is not the submitter.
  const bool bystander =
      record.letter() == 'C' || (type == IoType::flush && !disk_->want_flush.empty());
  linker_.switch_to(record.pid);
  linker_.event(
      IOPRO_EV_REQUEST,
      iopro_request{request->id, device_, record.sector, record.bytes, operation_of(record)},
      bystander ? IOPRO_REQUEST_INTERRUPT : 0);
  if (type == IoType::flush) {
    for (const std::uint32_t waiter : disk_->want_flush) {
      linker_.event(IOPRO_EV_JOIN, iopro_pair{request->id, waiter}, IOPRO_JOIN_FLUSH);
    }
    disk_->want_flush.clear();
  }
  return request;
}

const TrackedIo* Pairing::issue(const Record& record) {
  TrackedIo* request = assemble(record);
  if (request == nullptr) request = reissued_request(record);
  if (request == nullptr) request = unseen_request(record);
  // A disk that cannot write through its cache is sent a flush afterwards.
  const bool flush_follows = (request->flags & kFua) != 0 && !record.has(BLK_TC_FUA);
  request->in_flush_sequence = request->bio != BioId::none &&
                               disk_->traced->completes_flush_sequences &&
                               (flush_follows || (request->flags & kPreflush) != 0);
  linker_.event(IOPRO_EV_ISSUE, iopro_id{request->id});
  if (outcome_of_this_record() == Outcome::never_completed) {
    // How long it stayed is not known, so it is left out of the depth of later requests.
    linker_.event(IOPRO_EV_REQUEUE, iopro_id{request->id});
    disk_->never_completed.add(request, request_key(record), now_);
  } else if (disk_->traced->completes) {
    disk_->issued.add(request, request_key(record), now_);
  } else {
    linker_.event(IOPRO_EV_REQUEST_END, iopro_id{request->id});
    end_bios(request, 0);
  }
  return request;
}

TrackedIo* Pairing::take_issued(const Record& record) {
  return disk_->issued.take(request_key(record), now_,
                            [&](const TrackedIo& io) { return fit_by_size(io, record); });
}

const TrackedIo* Pairing::requeue(const Record& record) {
  TrackedIo* request = take_issued(record);
  if (request == nullptr) return nullptr;
  linker_.event(IOPRO_EV_REQUEUE, iopro_id{request->id});
  disk_->pending.add(request, request_key(record), now_);
  return request;
}

const TrackedIo* Pairing::complete(const Record& record) {
  TrackedIo* request = take_issued(record);
  if (request == nullptr) {
    if (record.bytes == 0 && !record.has(BLK_TC_FLUSH | BLK_TC_PC)) return complete_empty(record);
    // Its issue was lost or not recorded, which does not make it a second request.
    request = assemble(record);
    if (request == nullptr && outcome_of_this_record() == Outcome::doubtful) return nullptr;
    if (request == nullptr) request = unseen_request(record);
  }
  if (record.bytes < request->bytes) {
    disk_->issued.add(request, cut_front(*request, record), now_);
    return request;
  }
  linker_.event(IOPRO_EV_REQUEST_END, iopro_id{request->id}, error_index(record));
  if (request->in_flush_sequence && record.error == 0) {
    disk_->flushing.add(request, key_at(record, record.sector), now_);
  } else {
    end_bios(request, error_index(record));
  }
  return request;
}

const TrackedIo* Pairing::complete_empty(const Record& record) {
  TrackedIo* request = disk_->flushing.take(key_at(record, record.sector), now_,
                                            [](const TrackedIo&) { return Fit::exact; });
  if (request == nullptr) return nullptr;
  if (!request->in_flush_sequence) {
    std::erase(disk_->want_flush, request->id);
    linker_.event(IOPRO_EV_REQUEST_END, iopro_id{request->id}, error_index(record));
  }
  end_bios(request, error_index(record));
  return request;
}

const TrackedIo* Pairing::complete_bio(const Record& record) {
  TrackedIo* bio = disk_->queued_bios.take(bio_key(record), now_, [&](const TrackedIo& each) {
    return each.outcome == Outcome::ordinary ? fit_whole(each, record) : Fit::none;
  });
  if (bio == nullptr) {
    if (const TrackedIo* whole = complete_part(record)) return whole;
    if (outcome_of_this_record() == Outcome::doubtful) return nullptr;
    unpaired_ += disk_->traced->queues ? 1 : 0;
    bio = new_io(record);
    bio->bio = next(last_bio_);
    linker_.leave_untimed(bio->bio);
    linker_.switch_to(record.pid);
    linker_.event(IOPRO_EV_BIO,
                  iopro_bio{bio->id, device_, record.sector, record.bytes, operation_of(record)},
                  IOPRO_BIO_REMAPPED | IOPRO_BIO_INTERRUPT);
  }
  end_bios(bio, error_index(record));
  return bio;
}

// A bio that its driver split stays one bio, which ends with the last of its completions.
const TrackedIo* Pairing::complete_part(const Record& record) {
  TrackedIo* bio = disk_->queued_bios.covering(
      bio_key(record), record.bytes / kSectorBytes, now_,
      [](const TrackedIo& each) { return each.outcome != Outcome::never_completed; });
  if (bio == nullptr) return nullptr;
  bio->completed += record.bytes;
  if (bio->error == 0) bio->error = error_index(record);
  if (bio->completed >= bio->bytes ||
      (bio->outcome == Outcome::ends_with_tail && bio->key == bio_key(record))) {
    disk_->queued_bios.remove(bio);
    end_bios(bio, bio->error);
  }
  return bio;
}

void Pairing::make_request(TrackedIo& io) {
  io.state = State::request;
  next(last_request_);
  // One that only asks for a flush gets no row.
  if (io.bytes != 0) io.request = last_request_;
  linker_.event(IOPRO_EV_BIO_REQUEST, iopro_id{io.id});
}

void Pairing::join(TrackedIo& request, TrackedIo& member, iopro_join how) {
  linker_.event(IOPRO_EV_JOIN, iopro_pair{request.id, member.id}, how);
  TrackedIo* last = &member;
  while (last->next_member != nullptr) last = last->next_member;
  last->next_member = std::exchange(request.next_member, &member);
}

// A bio that was split ends with the last of its parts.
void Pairing::end_bios(TrackedIo* first, unsigned error) {
  for (TrackedIo* member = first; member != nullptr; member = member->next_member) {
    for (TrackedIo* bio = member; bio != nullptr && --bio->unfinished == 0; bio = bio->split_from) {
      if (bio->bio != BioId::none) linker_.event(IOPRO_EV_BIO_END, iopro_id{bio->id}, error);
      pool_.release(bio);
    }
  }
}

TrackedIo* Pairing::new_io(const Record& record) {
  TrackedIo* io = pool_.make(record);
  io->id = last_id_ = std::max(last_id_ + 1, 1U);
  return io;
}

Outcome Pairing::outcome_of_this_record() const {
  const auto found = outcomes_.find(record_index_);
  return found == outcomes_.end() ? Outcome::ordinary : found->second;
}

void Pairing::add_stats(std::vector<Stat>& stats) const {
  std::int64_t ambiguous = 0;
  for (const auto& [device, disk] : disks_) {
    ambiguous += disk.pending.ambiguous() + disk.issued.ambiguous() + disk.queued_bios.ambiguous();
  }
  stats.push_back({"blktrace_unpaired", unpaired_});
  stats.push_back({"blktrace_reissued", reissued_});
  stats.push_back({"blktrace_paired_by_order", ambiguous});
}

}  // namespace iopro::blktrace
