// Writes what is dirtied in the page cache and dropped from it.
//
// The programs record a buffered write as a whole, not folio by folio. So its bytes become dirty in
// the log as late as possible: when the write ends, or when another record shows how far it has
// come and depends on that.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "profiler-core/sources/bpf/convert/threads.h"

namespace iopro::bpf {

class PageCache {
 public:
  PageCache(Encoder& log, Objects& objects, Threads& threads, const ConverterOptions& options)
      : log_(log), objects_(objects), threads_(threads), options_(options) {}

  // The thread's top frame is the write.
  void begin_write(Thread& thread);
  void end_write(Thread& thread, std::int64_t copied);
  // How much more the write copied is not known, so the rest of its range gets an unknown owner.
  void lose_write(Thread& thread, const Frame& write);
  // If a write into this inode is under way, it has copied all its bytes before offset `progress`.
  void catch_up(Address inode, std::uint64_t progress);

  void dirty(Thread& thread, iopro_dirty how, Address inode, std::uint64_t offset,
             std::uint64_t size);
  void dirtied(Thread& thread, const raw_range& record);
  void drop(Thread& thread, const raw_range& record);
  void refault(Thread& thread, const raw_range& record);
  void forget_writes() { writers_.clear(); }

 private:
  void advance(Thread& thread, Frame& write, std::uint64_t progress);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  const ConverterOptions& options_;
  absl::flat_hash_map<Address, std::uint32_t> writers_;  // the TID that is copying into an inode
};

}  // namespace iopro::bpf
