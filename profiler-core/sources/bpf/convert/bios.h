// Follows bios from their submission to their end, and declares what they hold.
#pragma once

#include <absl/container/btree_map.h>

#include "profiler-core/sources/bpf/convert/journals.h"

namespace iopro::bpf {

struct Bio {
  std::uint32_t id = 0;  // 0 for a clone that the log has not been told of
  DeviceNumber device = 0;
  std::uint64_t size = 0;  // less what was split off
  bool submitted = false;
  bool merged = false;  // into a request, which is known only once that is passed on
  std::uint32_t request = 0;
  BioRef source;                               // what it is a clone of
  std::optional<std::uint64_t> source_sector;  // of a clone that may be submitted with no remap
  // Of a bio that Btrfs has filled, until it is submitted.
  DeviceNumber pool = 0;
  std::uint64_t logical_address = 0;

  // A split bio ends when its own part and all its children have.
  BioRef split_from;
  int open_children = 0;
  bool own_part_ended = false;
  unsigned error = 0;
  std::shared_ptr<Nanos> call_io_end;  // see Call::io_end
  // Its clones with no data, which may end with no sign.
  std::vector<BioRef> empty_clones;
};

// A loop device's worker serves a request through a kiocb that lies just behind it in memory.
class LoopRequests {
 public:
  void add(Address request, std::uint32_t id, std::uint64_t size) {
    requests_[request] = {id, size};
  }
  // Returns the TID of a thread whose frame for the request may still be open, or 0.
  std::uint32_t remove(Address request);
  void clear() { requests_.clear(); }
  // The range for an IOPRO_WORK_REQUEST, if `kiocb` is such a one. `offset` is in the backing file.
  std::optional<iopro_range> work_for(const Thread& thread, Address kiocb, std::uint64_t offset);
  // The same for the conversion of extents after a direct write. The worker that submitted the
  // write does that itself if the disk is done first.
  std::optional<iopro_range> converted_by(const Thread& thread, const raw_range& extents) const;

 private:
  struct Served {
    std::uint32_t id = 0;
    std::uint64_t size = 0;
    std::optional<std::uint64_t> offset;
    std::uint32_t tid = 0;
  };
  absl::btree_map<Address, Served> requests_;
};

class Bios {
 public:
  Bios(Encoder& log, Objects& objects, Threads& threads, PageCache& cache, Journals& journals,
       LoopRequests& loop)
      : log_(log),
        objects_(objects),
        threads_(threads),
        cache_(cache),
        journals_(journals),
        loop_(loop) {}

  void submit(Thread& thread, const raw_bio& record);
  void split(Thread& thread, const raw_pair& record);
  void clone(const raw_pair& record);
  void remap(const raw_pair& record);
  // Btrfs has filled a bio. Returns the ID to declare its parts with, or 0 if that is done already.
  std::uint32_t fill(Address address, DeviceNumber pool, std::uint64_t logical_address);
  // For one whose parts are not known after all.
  void forget(Address address) { bios_.erase(address); }
  void declare_direct(Thread& thread, std::uint32_t id, const raw_bio& record);
  void place_clone(Address clone, Address original, std::uint64_t sector);
  // Returns the ID of a bio that is about to be submitted, and whose content the caller declares.
  std::uint32_t expect(Address address) { return (bios_[address] = {.id = log_.new_io_id()}).id; }
  // The submitted bio that this one is, or is a clone of. Its ID is 0 if the log lacks it.
  BioRef original_of(Address address);
  // The kernel says that it has ended.
  void ended(const raw_pair& record);
  // Its request has ended, with an index into IOPRO_ERRNOS.
  void end_own_part(BioRef bio, unsigned error);
  // The thread sleeps for I/O. Opens the wait that fits what it has submitted, if any does.
  void sleep(Thread& thread, const raw_range& record);

  // The pointers are valid until their bio ends.
  Bio* find(Address address) { return bios_.find(address); }
  Bio* find(BioRef bio);
  Bio* find_submitted(Address address);
  void clear() { bios_.clear(); }

 private:
  void declare(Thread& thread, std::uint32_t id, const raw_bio& record);
  void declare_pages(Thread& thread, std::uint32_t id, const raw_bio& record);
  void put_part(Thread& thread, iopro_part kind, const iopro_file_part& part);
  void leave_pool(Address address, DeviceNumber member);
  void link_clone(Address child, BioRef parent, std::uint64_t sector);
  void end(BioRef bio, unsigned error);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  PageCache& cache_;
  Journals& journals_;
  LoopRequests& loop_;
  SlotMap<Address, Bio> bios_;
};

// The kernel's enum req_op.
enum RequestOp : std::uint8_t {
  kRead = 0,
  kWrite = 1,
  kFlush = 2,
  kDriverIn = 34,
  kDriverOut = 35
};
inline unsigned op_of(std::uint32_t opf) { return opf & 0xff; }

// From a blk_status_t to an index into IOPRO_ERRNOS.
unsigned error_index(unsigned status);

}  // namespace iopro::bpf
