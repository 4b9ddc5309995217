// Declares what Btrfs's bios hold. It fills them for logical addresses, and only then splits them,
// copies them for its mirrors and submits them, perhaps in a worker.
#pragma once

#include "profiler-core/sources/bpf/convert/bios.h"

namespace iopro::bpf {

class BtrfsBios {
 public:
  BtrfsBios(Encoder& log, Objects& objects, Threads& threads, PageCache& cache, Bios& bios,
            const ConverterOptions& options)
      : log_(log),
        objects_(objects),
        threads_(threads),
        cache_(cache),
        bios_(bios),
        options_(options) {}

  // Takes each RAW_BTRFS.
  void take(Thread& thread, const raw_range& record);
  void clear() {
    pools_.clear();
    compressed_writes_.clear();
  }

 private:
  struct Label {
    std::uint32_t transaction = 0;
    iopro_detail tree{};
  };
  struct Pool {
    absl::flat_hash_map<std::uint64_t, Label> labels;  // by a block's logical address
    std::uint32_t transaction = 0;
  };
  struct CompressedExtent {
    Address inode = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t packed = 0;  // these two are what is not in a bio yet
  };
  struct FilledBio {
    std::uint32_t id = 0;
    std::uint32_t size = 0;
    bool writes = false;
  };

  void label(const raw_range& record);
  void declare(Thread& thread, const raw_range& record);
  void declare_blocks(Thread& thread, const FilledBio& bio, const raw_range& record);
  bool declare_data(Thread& thread, const FilledBio& bio, const raw_range& pages, bool cached);
  void declare_compressed_write(Thread& thread, const FilledBio& bio, CompressedExtent& extent);

  Encoder& log_;
  Objects& objects_;
  Threads& threads_;
  PageCache& cache_;
  Bios& bios_;
  const ConverterOptions& options_;
  absl::flat_hash_map<DeviceNumber, Pool> pools_;
  absl::flat_hash_map<std::uint32_t, CompressedExtent> compressed_writes_;  // by TID
};

}  // namespace iopro::bpf
