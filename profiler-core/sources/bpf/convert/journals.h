// Writes the changes to metadata, and the work that ext4 and XFS do on behalf of others.
#pragma once

#include "profiler-core/sources/bpf/convert/page_cache.h"

namespace iopro::bpf {

class Journals {
 public:
  Journals(Encoder& log, Objects& objects, Threads& threads, PageCache& cache,
           const ConverterOptions& options)
      : log_(log), objects_(objects), threads_(threads), cache_(cache), options_(options) {}

  // Takes each raw_range that is about a journal or metadata.
  void take(Thread& thread, const raw_range& record);
  // The thread's top frame is an allocation by XFS, whose range is known only now.
  void end_allocation(Thread& thread, const raw_leave& record);

  // Declares what a bio holds, from a RAW_BUFFER or a RAW_ITEM_PART. Returns false if the record
  // does not tell.
  bool declare_buffer(Thread& thread, std::uint32_t bio_id, const raw_bio& bio,
                      const raw_range& record);
  bool declare_item(Thread& thread, std::uint32_t bio_id, const raw_range& record);

 private:
  void begin_work(Thread& thread, const raw_range& record);
  void allocate(Thread& thread, const raw_range& record);
  void fast_commit(Thread& thread, const raw_range& record);
  void put_item(Thread& thread, unsigned action, DeviceNumber device, std::uint64_t number,
                std::uint64_t value);
  void note_checkpoint(Thread& thread, const raw_range& record);
  void put_logged_items(Thread& thread);
  std::uint64_t log_buffer_number(Address buffer);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  PageCache& cache_;
  const ConverterOptions& options_;
  absl::flat_hash_map<Address, std::uint64_t> log_buffers_;
};

}  // namespace iopro::bpf
