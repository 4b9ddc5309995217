// Works out which of blktrace's records belong to one bio or request, and retells them to the
// linker as the events, with IDs, that IOPro's own recorder would have written.
#pragma once

#include <deque>
#include <map>
#include <vector>

#include "profiler-core/blktrace/feed.h"
#include "profiler-core/blktrace/waiting.h"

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
    const TracedDisk* traced = nullptr;
    Waiting pending;         // not yet issued, by first sector
    Waiting issued;          // by first sector
    Waiting closing;         // in a flush sequence, which a completion of 0 bytes will end
    OrderedWaiting passing;  // on a disk without requests, by last sector: drivers move the first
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
  const Piece* complete_empty(const Record& record);

  Piece* queued_bio(const Record& record) const;
  Piece* take_issued(const Record& record);
  Piece* assemble(const Record& record);
  Piece* unseen_request(const Record& record);
  void retire_oldest(Piece* newest);
  void make_request(Piece& piece);
  void join(Piece& request, Piece& member, iopro_join how);
  void end_bios(Piece* first, unsigned error);
  Piece* new_piece(const Record& record);

  Feed& feed_;
  std::map<std::uint32_t, Disk> disks_;
  std::uint32_t device_ = 0;
  Disk* disk_ = nullptr;
  Nanos now_ = 0;
  std::uint32_t last_id_ = 0;
  BioId last_bio_{};  // these two count as the linker does
  RequestId last_request_{};
  std::deque<Piece> pieces_;
  std::vector<Piece*> free_pieces_;
  std::vector<Piece*> members_;
  std::int64_t unpaired_ = 0;
};

}  // namespace iopro::blktrace
