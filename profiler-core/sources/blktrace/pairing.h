// Works out which of blktrace's records belong to one bio or request, and retells them to the
// linker as the events, with IDs, that IOPro's own recorder would have written.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "profiler-core/sources/blktrace/feed.h"
#include "profiler-core/sources/blktrace/waiting.h"

namespace iopro::blktrace {

class Pairing {
 public:
  Pairing(const Survey& survey, Feed& feed);

  void add(const Record& record);
  void add_stats(std::vector<Stat>& stats) const;

 private:
  // What the remaps just before a thread's next bio said of it.
  struct Origin {
    std::uint64_t sector = 0;
    std::uint32_t partition = 0;
    std::uint32_t parent = 0;
    std::uint64_t parent_sector = 0;
  };

  struct Disk {
    // `issued` and `passing` need no losses: their pieces' fates take those into account.
    explicit Disk(const TracedDisk& disk)
        : traced(&disk), pending(&disk.losses), closing(&disk.losses) {}

    const TracedDisk* traced;
    Waiting pending;             // not yet issued, by first sector
    Waiting issued;              // by first sector
    Waiting unanswered;          // issued, and never completed unless they are issued again
    Waiting closing;             // in a flush sequence, which a completion of 0 bytes will end
    OrderedWaiting passing;      // on a disk without requests, by bio_key()
    std::deque<Piece*> endless;  // those of them whose completions were not traced
    std::vector<std::uint32_t> want_flush;
    absl::flat_hash_map<std::uint32_t, Origin> origins;
    bool preflush_next = false;
  };

  // Each returns the piece that the record is about, if that is known.
  const Piece* step(const Record& record);
  const Piece* remap(const Record& record);
  const Piece* queue(const Record& record);
  const Piece* split(const Record& record);
  const Piece* allocate(const Record& record);
  const Piece* merge(const Record& record);
  const Piece* insert(const Record& record);
  const Piece* issue(const Record& record);
  const Piece* requeue(const Record& record);
  const Piece* complete(const Record& record);
  const Piece* complete_bio(const Record& record);
  const Piece* complete_part(const Record& record);
  const Piece* complete_empty(const Record& record);

  Piece* queued_bio(const Record& record) const;
  Piece* take_issued(const Record& record);
  Piece* assemble(const Record& record);
  Piece* reissued_request(const Record& record);
  Piece* unseen_request(const Record& record);
  void retire_oldest(Piece* newest);
  void make_request(Piece& piece);
  void join(Piece& request, Piece& member, iopro_join how);
  void end_bios(Piece* first, unsigned error);
  Piece* new_piece(const Record& record);
  Fate fate_of_this_record() const;

  Feed& feed_;
  const Fates& fates_;
  std::int64_t place_ = 0;  // of the record in the merged recording
  std::map<std::uint32_t, Disk> disks_;
  std::uint32_t device_ = 0;
  Disk* disk_ = nullptr;
  Nanos now_ = 0;
  std::uint32_t last_id_ = 0;
  BioId last_bio_{};  // these two count as the linker does
  RequestId last_request_{};
  PiecePool pieces_;
  std::vector<Piece*> members_;
  std::int64_t unpaired_ = 0;
  std::int64_t reissued_ = 0;
};

}  // namespace iopro::blktrace
