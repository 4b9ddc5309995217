// Works out which of blktrace's records belong to one bio or request, and translates them into the
// events, with IDs, that IOPro's own recorder would have written.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "profiler-core/sources/blktrace/linker_input.h"
#include "profiler-core/sources/blktrace/sector_index.h"

namespace iopro::blktrace {

class Pairing {
 public:
  Pairing(const Survey& survey, LinkerInput& linker);

  void add(const Record& record);
  void add_stats(std::vector<Stat>& stats) const;

 private:
  // Where a thread's next bio comes from, by the remap records that come just before it.
  struct Origin {
    std::uint64_t sector = 0;
    std::uint32_t partition = 0;
    std::uint32_t parent = 0;
    std::uint64_t parent_sector = 0;
  };

  struct Disk {
    // `issued` and `queued_bios` need no losses, as the lookahead has allowed for them already.
    explicit Disk(const TracedDisk& disk)
        : traced(&disk), pending(&disk.losses), flushing(&disk.losses) {}

    const TracedDisk* traced;
    SectorIndex pending;             // not yet issued, by first sector
    SectorIndex issued;              // by first sector
    SectorIndex never_completed;     // issued, and never completed unless they are issued again
    SectorIndex flushing;            // in a flush sequence, which a completion of 0 bytes will end
    OrderedSectorIndex queued_bios;  // on a disk without requests, by bio_key()
    std::deque<TrackedIo*> without_completions;  // those of them whose completions were not traced
    std::vector<std::uint32_t> want_flush;
    absl::flat_hash_map<std::uint32_t, Origin> origins;
    bool preflush_next = false;
  };

  // Each returns the I/O that the record is about, if that is known.
  const TrackedIo* step(const Record& record);
  const TrackedIo* remap(const Record& record);
  const TrackedIo* queue(const Record& record);
  const TrackedIo* split(const Record& record);
  const TrackedIo* allocate(const Record& record);
  const TrackedIo* merge(const Record& record);
  const TrackedIo* insert(const Record& record);
  const TrackedIo* issue(const Record& record);
  const TrackedIo* requeue(const Record& record);
  const TrackedIo* complete(const Record& record);
  const TrackedIo* complete_bio(const Record& record);
  const TrackedIo* complete_part(const Record& record);
  const TrackedIo* complete_empty(const Record& record);

  TrackedIo* queued_bio(const Record& record) const;
  TrackedIo* take_issued(const Record& record);
  TrackedIo* assemble(const Record& record);
  TrackedIo* reissued_request(const Record& record);
  TrackedIo* unseen_request(const Record& record);
  void retire_oldest(TrackedIo* newest);
  void make_request(TrackedIo& io);
  void join(TrackedIo& request, TrackedIo& member, iopro_join how);
  void end_bios(TrackedIo* first, unsigned error);
  TrackedIo* new_io(const Record& record);
  Outcome outcome_of_this_record() const;

  LinkerInput& linker_;
  const Outcomes& outcomes_;
  std::int64_t record_index_ = 0;  // of the record in the merged recording
  std::map<std::uint32_t, Disk> disks_;
  std::uint32_t device_ = 0;
  Disk* disk_ = nullptr;
  Nanos now_ = 0;
  std::uint32_t last_id_ = 0;
  BioId last_bio_{};  // these two mirror the IDs that the linker gives out
  RequestId last_request_{};
  TrackedIoPool pool_;
  std::vector<TrackedIo*> members_;
  std::int64_t unpaired_ = 0;
  std::int64_t reissued_ = 0;
};

}  // namespace iopro::blktrace
