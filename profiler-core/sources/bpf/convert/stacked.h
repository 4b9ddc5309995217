// Converts the records of md and device mapper, which tell whose I/O their own bios are.
#pragma once

#include "profiler-core/sources/bpf/convert/bios.h"
#include "profiler-core/sources/bpf/programs/stacked_records.h"

namespace iopro::bpf {

class StackedDevices {
 public:
  StackedDevices(Encoder& log, Objects& objects, Threads& threads, Bios& bios)
      : log_(log), objects_(objects), threads_(threads), bios_(bios) {}

  void take(Thread& thread, const raw_range& record);
  // Takes the place of Bios::submit().
  void submit(Thread& thread, const raw_bio& record) {
    if (stripes_.empty() && syncs_.empty()) return bios_.submit(thread, record);
    submit_near_md(thread, record);
  }
  void clear();

 private:
  // A stripe, as it was when it last started I/O.
  struct Stripe {
    struct Block {
      Address bio = 0;  // the bio for the member's replacement follows it
      std::uint64_t sector = 0;
    };
    struct Link {
      raw_stacked list{};
      std::uint32_t bio = 0;
      std::uint64_t sector = 0;
    };
    std::uint32_t sync = 0;
    std::vector<Block> blocks;
    std::vector<Link> links;
  };

  void take_stripe(const raw_range& record);
  void take_mirror(Thread& thread, const raw_range& record);
  void take_copy(Thread& thread, const raw_range& record);
  void begin_work(Thread& thread, const raw_range& record, iopro_work work, iopro_range range);
  void submit_near_md(Thread& thread, const raw_bio& record);
  void declare_block(const Stripe& stripe, const raw_bio& record);
  // The detail of the sync that the bio writes for, if a mirror's thread submits it for one.
  std::uint32_t sync_of(Thread& thread, const raw_bio& record);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  Bios& bios_;
  absl::flat_hash_map<Address, Stripe> stripes_;
  std::uint64_t bio_bytes_ = 0;
  absl::flat_hash_map<Address, std::uint32_t> syncs_;   // the latest of each mirror, as a detail
  absl::flat_hash_map<Address, std::uint32_t> copies_;  // their IDs, by job
};

}  // namespace iopro::bpf
